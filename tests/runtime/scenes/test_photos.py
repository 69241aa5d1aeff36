"""Nothing that validation shows is in training, and no class is taught as background."""

import cv2
import numpy as np
import pytest
import yaml
from toys import photos, run, write_files

from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.files import write_file
from gddne.runtime.images import encode_image, write_image
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

ROW = "0 .5 .5 .25 .25"
COPIES = {
    "saved again": lambda image: image,
    "smaller": lambda image: cv2.resize(image, (240, 180), interpolation=cv2.INTER_AREA),
    "stretched": lambda image: cv2.resize(image, (416, 416)),
    "padded": lambda image: np.pad(image, ((80, 80), (0, 0), (0, 0))),
    "mirrored": np.fliplr,
    "turned": np.rot90,
    "darker": lambda image: cv2.convertScaleAbs(image, alpha=0.6),
    "cropped": lambda image: image[:, 80:-80],
    "the next frame": lambda image: image[20:, 30:],
}


def place(seed, size=(640, 480)):
    """Shapes of many sizes, so that it has both layout and corners."""
    rng = np.random.default_rng(seed)
    image = cv2.resize(rng.integers(40, 220, (6, 8, 3), np.uint8), size)
    for _ in range(size[0] // 5):
        corner = rng.integers(0, size)
        far = corner + rng.integers(8, 70, 2)
        cv2.rectangle(image, corner.tolist(), far.tolist(), rng.integers(0, 256, 3).tolist(), -1)
    return image


def save(path, image, labelled=False):
    write_file(path, encode_image(np.ascontiguousarray(image), ".jpg", 70))
    if labelled:
        path.with_suffix(".txt").write_text(ROW)


def used(style=None, **settings):
    found = Photos(["red"], SceneSettings(**settings), style or Style())
    return {name: {photo.path.stem for photo in pool.photos} for name, pool in found.pools.items()}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_a_validation_photo_is_used_for_nothing_in_training(tmp_path, copy):
    write_image(tmp_path / "val/shelf.png", place(0))
    (tmp_path / "val/shelf.txt").write_text(ROW)
    for folder in ("rooms", "real", "textures"):
        for name, image in {"a": place(1), "b": place(2), "copy": COPIES[copy](place(0))}.items():
            save(tmp_path / folder / f"{name}.jpg", image + (folder == "real"), folder == "real")
    style, val = Style(foreground=str(tmp_path / "textures")), tmp_path / "val"
    found = used(style, backgrounds=tmp_path / "rooms", real_val=val)
    assert found == {"train": {"a", "b"}, "foreground": {"a", "b"}}
    found = used(Style(background="black"), real_train=tmp_path / "real", real_val=val)
    assert found == {"real": {"a", "b"}}


def test_a_videos_frames_stay_on_one_side_of_the_split(tmp_path):
    for clip in range(5):
        panorama = place(clip, (1400, 480))
        for frame in range(6):
            save(tmp_path / f"{clip}-{frame}.jpg", panorama[:, 150 * frame :][:, :640])
    for share, clips in ((0.1, 1), (0.4, 2)):
        found = used(backgrounds=tmp_path, val=share)
        assert (len(found["val"]), len(found["train"])) == (6 * clips, 30 - 6 * clips)
        assert len({name[0] for name in found["val"]}) == clips


def test_different_rooms_are_split_in_the_share_that_was_asked_for(tmp_path):
    for number in range(20):
        save(tmp_path / f"{number}.jpg", place(number))
    first, second = (used(backgrounds=tmp_path, val=0.25, seed=seed) for seed in (0, 1))
    assert (len(first["val"]), len(first["train"])) == (5, 15)
    assert first == second


def test_a_fixed_cameras_photos_differ_by_their_objects(tmp_path):
    for name, seed in {"val/a": 1, "real/same": 1, "real/other": 2, "rooms/empty": None}.items():
        image = place(0)
        if seed:
            image[180:300, 240:400] = place(seed)[:120, :160]
        save(tmp_path / f"{name}.jpg", image + (name == "real/same"), bool(seed))
    folders = {"real_val": "val", "real_train": "real", "backgrounds": "rooms"}
    found = used(**{role: tmp_path / name for role, name in folders.items()})
    assert found == {"real": {"other"}, "train": {"empty"}}


def test_training_photos_and_their_unlabelled_copies_are_no_bare_backgrounds(tmp_path):
    for number in range(4):
        save(tmp_path / f"real/{number}.jpg", place(number), labelled=True)
        save(tmp_path / f"small{number}.jpg", COPIES["smaller"](place(number)))
        save(tmp_path / f"room{number}.jpg", place(10 + number))
    found = used(backgrounds=tmp_path, real_train=tmp_path / "real", val=0.5)
    assert found["train"] | found["val"] == {f"room{number}" for number in range(4)}


def test_backgrounds_that_all_show_validation_are_refused(tmp_path):
    save(tmp_path / "val/a.jpg", place(0), labelled=True)
    save(tmp_path / "rooms/a.jpg", COPIES["smaller"](place(0)))
    with pytest.raises(GddneError, match="rooms: all its photos"):
        used(backgrounds=tmp_path / "rooms", real_val=tmp_path / "val")


def test_val_never_points_at_the_training_images(tmp_path, cutouts):
    write_files(photos(tmp_path / "real", 2), {"room0.txt": ROW, "classes.txt": "red"})
    (tmp_path / "real/room1.txt").write_text(ROW)
    command = ["scenes", cutouts, "--backgrounds", tmp_path / "real", "--format", "yolo"]
    command += ["--workers", 1]
    command += ["--real-train", tmp_path / "real", "--count", 2, "--size", "64x48", "--objects", 0]
    assert "made background" in run(main, *command, "--out", tmp_path / "a")
    assert [path.read_text() for path in tmp_path.glob("a/labels/val/*")] == [""]
    assert "no validation split" in run(main, *command, "--val", 0, "--out", tmp_path / "b")
    saved = [yaml.safe_load((tmp_path / name / "data.yaml").read_text()) for name in "ab"]
    assert [each["val"] for each in saved] == ["images/val", None]
