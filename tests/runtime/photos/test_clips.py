import cv2
import numpy as np
import pytest
from toys import contents, photos, run, write_clip, write_files

from gddne.runtime.cli import main
from gddne.runtime.images import read_image
from gddne.runtime.photos import clips
from gddne.runtime.photos.clips import frames_in

COLOURS = [(200, 30, 30), (30, 200, 30), (30, 30, 200)]


def chequered(colour):
    return np.uint8((np.indices((384, 512)) // 64).sum(0)[..., None] % 2 * colour)


def scenes(cutouts, backgrounds, out, *more, fails=False):
    options = ["--style", "paste", "--count", 12, "--size", "64x48", "--workers", 1, "--val", 0]
    options += ["--backgrounds", backgrounds, "--out", out]
    return run(main, "scenes", cutouts, *options, *more, fails=fails)


def test_a_clip_gives_the_sharpest_frame_of_each_thing_that_it_shows(tmp_path):
    pictures = [cv2.blur(chequered(colour), (n, n)) for colour in COLOURS for n in (5, 1, 5)]
    found = frames_in(write_clip(tmp_path / "a.mp4", pictures))
    assert [photo.path.stem for photo in found] == ["000004", "000016", "000028"]
    for photo, colour in zip(found, COLOURS):
        assert cv2.absdiff(read_image(photo.path), chequered(colour)).mean() < 10


@pytest.mark.parametrize("given", ["rooms", "rooms/a b.MOV"])
def test_scenes_are_pasted_onto_a_video_and_a_rerun_changes_nothing(tmp_path, cutouts, given):
    write_clip(tmp_path / "rooms/a b.MOV", [np.full((96, 128, 3), (30, 200, 30), np.uint8)])
    scenes(cutouts, tmp_path / given, tmp_path / "out")
    first = contents(tmp_path / "out")
    image = read_image(tmp_path / "out/images/train/00000001.jpg")
    assert np.median(image, (0, 1)) == pytest.approx([30, 200, 30], abs=6)
    scenes(cutouts, tmp_path / given, tmp_path / "out")
    assert contents(tmp_path / "out") == first


def test_a_live_photo_counts_once_and_a_broken_clip_is_named(tmp_path, cutouts):
    rooms = photos(tmp_path / "rooms", 2)
    write_clip(rooms / "room0.mov", [chequered(COLOURS[0])])
    write_files(rooms, {"cut.mp4": b"not a video"})
    assert frames_in(rooms) == []
    assert "cut.mp4: it is not a readable video" in scenes(cutouts, rooms, tmp_path / "out")
    assert "not a readable video" in scenes(cutouts, rooms / "cut.mp4", tmp_path / "b", fails=True)


def test_a_video_beside_labelled_photos_is_not_taught_as_background(tmp_path, cutouts):
    rooms = write_files(photos(tmp_path / "rooms", 1), {"room0.txt": "0 .5 .5 .2 .2"})
    write_files(rooms, {"classes.txt": "red"})
    scenes(cutouts, rooms, tmp_path / "before")
    write_clip(rooms / "source.mp4", [chequered(COLOURS[0])])
    scenes(cutouts, rooms, tmp_path / "after")
    assert contents(tmp_path / "after") == contents(tmp_path / "before")


def test_a_long_clip_is_refused(tmp_path, cutouts, monkeypatch):
    monkeypatch.setattr(clips, "MAX_SECONDS", 1)
    clip = write_clip(tmp_path / "long.mp4", [chequered(COLOURS[1])], repeats=45)
    assert "long.mp4: it is over" in scenes(cutouts, clip, tmp_path / "out", fails=True)
