import cv2
import numpy as np
import pytest
import yaml
from toys import run

from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.labels.crops import crops, folder_names
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.labels.oriented import oriented_box


def test_a_box_at_the_edge_turns_until_it_is_inside_the_image():
    bar = np.array([(0, 10), (0, 20), (40, 60), (45, 55)])
    free, inside = oriented_box(bar + 20, (100, 100)), oriented_box(bar, (100, 100))
    assert cv2.contourArea(np.float32(free)) == pytest.approx(450)
    assert inside.min() >= 0
    assert all(cv2.pointPolygonTest(np.float32(inside), p, True) > -1e-3 for p in bar.tolist())


@pytest.mark.parametrize(("formats", "top"), [("yolo-obb", "."), ("yolo,yolo-obb", "obb")])
def test_oriented_boxes_make_a_dataset_of_their_own(tmp_path, cutouts, rooms, formats, top):
    options = "--backgrounds", rooms, "--count", 4, "--size", "160x120", "--format", formats
    run(main, "scenes", cutouts, "--out", tmp_path, *options)
    described = yaml.safe_load((tmp_path / top / "data.yaml").read_text())
    images = sorted((tmp_path / top / described["train"]).iterdir())
    rows = np.vstack([np.loadtxt(tmp_path / top / f"labels/train/{e.stem}.txt") for e in images])
    assert (len(images), rows.shape[1]) == (3, 9)
    assert 0 <= rows.min() <= rows.max() <= 1


def test_each_crop_is_in_its_classes_folder(tmp_path, cutouts):
    options = "--background", "black", "--style", "paste", "--count", 10, "--format", "crops"
    run(main, "scenes", cutouts, "--out", tmp_path, *options)
    files = list(tmp_path.glob("crops/*/*/*.jpg"))
    assert len(files) > 15
    assert not (tmp_path / "images").exists()
    for file in files:
        blue, _, red, _ = cv2.mean(cv2.imread(str(file)))
        assert file.parent.name == ("red" if red > blue else "blue")


def test_a_crop_that_shows_more_of_another_class_is_left_out():
    inner = np.pad(np.ones((16, 16), np.uint8), 2)
    frame = Label(0, (0, 0, 20, 20), Bitmap(1 - inner, 0, 0))
    middle = Label(1, (2, 2, 18, 18), Bitmap(inner, 0, 0))
    image = ImageLabels("1.jpg", (20, 20), (frame, middle), ("a", "b"))
    files = crops(image, "train", np.zeros((20, 20, 3), np.uint8), image.classes)
    assert [file.name for file in files] == ["crops/train/b/1_2.jpg"]


def test_a_classes_name_cannot_leave_its_folder():
    assert folder_names(["..", "a/b", "5% fat", "茶"]) == ["%2E%2E", "a%2Fb", "5%25 fat", "茶"]
    with pytest.raises(GddneError, match="Cup and cup"):
        folder_names(["Cup", "cup"])
