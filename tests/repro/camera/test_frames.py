import cv2
import numpy as np
from toys import photos, write_clip

from gddne.repro.camera import frames
from gddne.repro.camera.frames import Footage, are_copies
from gddne.runtime.images import read_image, write_image


def test_photos_and_each_clip_share_the_frames_and_a_still_stretch_gives_one(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MOST_FRAMES", 12)
    pictures = [read_image(path) for path in photos(tmp_path / "in", 9).iterdir()]
    write_clip(tmp_path / "in/day 2/busy.mp4", pictures)
    write_clip(tmp_path / "in/still.mov", pictures[:1], repeats=40)
    names = [frame.name for frame in Footage(tmp_path / "in").pick(tmp_path / "scratch")]
    counts = [sum(n.startswith(start) for n in names) for start in ("room", "day 2/busy", "still")]
    assert counts == [4, 4, 1]


def test_a_shrunk_copy_is_a_copy_and_the_next_frame_is_not(tmp_path):
    image = read_image(original := photos(tmp_path, 1, (640, 480)) / "room0.jpg")
    write_image(tmp_path / "small.jpg", cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA))
    write_image(tmp_path / "next.jpg", np.roll(image, 8, 1))
    assert are_copies([tmp_path / "small.jpg", tmp_path / "next.jpg"], [original]) == [True, False]
