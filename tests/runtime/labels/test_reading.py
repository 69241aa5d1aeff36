"""Sets laid out as labelling tools export them arrive whole in a dataset."""

import base64
import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from toys import boxes_in, photos, run, write_files

from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.images import encode_image, read_image
from gddne.runtime.photos.find import find_photos

# Every export has one red object in the box from (50, 30) to (150, 120) of a 200 x 150 photo.
BOX, ROW = [50, 30, 100, 90], "1 0.5 0.5 0.5 0.6"
CORNERS = [[50, 30], [150, 30], [150, 120], [100, 120], [100, 60], [50, 60]]
FLAT = np.ravel(CORNERS).tolist()
SHAPE = np.zeros((150, 200), np.uint8)
SHAPE[30:60, 50:150] = SHAPE[30:120, 100:150] = 1
OUTLINE = "1 " + " ".join(f"{x / 200} {y / 150}" for x, y in CORNERS)
COUNTS = [50 * 150 + 30, *[30, 120] * 50, *[90, 60] * 49, 90, 30 + 50 * 150]
RLE = {"size": [150, 200], "counts": COUNTS}
PACKED = RLE | {"counts": coco_mask.encode(np.asfortranarray(SHAPE))["counts"].decode()}
NAMES = "names:\n  0: blue\n  1: Red\n"
HASHED = "a_jpg.rf.0c1d"


def coco(file_name, first=1, **fields):
    return {
        "images": [{"id": first, "file_name": file_name, "width": 200, "height": 150}],
        "categories": [{"id": first + n, "name": name} for n, name in enumerate(("blue", "Red"))],
        "annotations": [
            {"id": first, "image_id": first, "category_id": first + 1, "bbox": BOX} | fields
        ],
    }


def voc(edges, more=""):
    box = "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), edges))
    size = "<size><width>200</width><height>150</height></size>"
    found = f"<object><name>Red</name><bndbox>{box}</bndbox>{more}</object>"
    return f"<annotation>{size}{found}</annotation>"


def labelme(*shapes):
    return {
        "version": "5.5.0",
        "shapes": [{"label": "Red", "group_id": None} | shape for shape in shapes],
        "imagePath": "a.jpg",
        "imageHeight": 150,
        "imageWidth": 200,
    }


def turned(degrees):
    rotation = f"<name>rotation</name><value>{degrees}</value>"
    return f"<attributes><attribute>{rotation}</attribute></attributes>"


BRUSH = base64.b64encode(encode_image(SHAPE[30:120, 50:150] * 255, ".png")).decode()
# For each export: the photo, the other files, and whether they have the object's outline.
EXPORTS = {
    "CVAT COCO mask": (
        "images/default/a.jpg",
        {
            "annotations/instances_default.json": coco(
                "a.jpg", segmentation=RLE, iscrowd=1, attributes={"occluded": False}
            )
        },
        True,
    ),
    "CVAT COCO turned box": (
        "images/default/a.jpg",
        {
            "annotations/instances_default.json": coco(
                "a.jpg", bbox=[55, 25, 90, 100], segmentation=[], attributes={"rotation": 90.0}
            )
        },
        False,
    ),
    "CVAT YOLO 1.1": (
        "obj_train_data/a.jpg",
        {
            "obj_train_data/a.txt": ROW,
            "obj.names": "blue\nRed\n",
            "obj.data": "classes = 2\n",
            "train.txt": "data/obj_train_data/a.jpg\n",
        },
        False,
    ),
    "CVAT VOC": (
        "JPEGImages/a.jpg",
        {
            "Annotations/a.xml": voc([55.0, 25.0, 145.0, 125.0], turned(90.0)),
            "ImageSets/Main/default.txt": "a\n",
            "labelmap.txt": "# label:color_rgb:parts:actions\nRed:::\n",
        },
        False,
    ),
    "Label Studio YOLO": (
        "images/3f2a-a.jpg",
        {
            "labels/3f2a-a.txt": ROW,
            "classes.txt": "blue\nRed\n",
            "notes.json": {"categories": [{"id": 0, "name": "blue"}, {"id": 1, "name": "Red"}]},
        },
        False,
    ),
    "Label Studio COCO": (
        "images/3f2a-a.jpg",
        {"result.json": coco("../../media/upload/4/3f2a-a.jpg", 0, segmentation=[FLAT])},
        True,
    ),
    "Roboflow YOLO": (
        f"valid/images/{HASHED}.jpg",
        {
            f"valid/labels/{HASHED}.txt": OUTLINE,
            "data.yaml": "train: ../train/images\nnc: 2\nnames: ['blue', 'Red']\n",
            "README.roboflow.txt": "This dataset was exported on 1 May.\n",
        },
        True,
    ),
    "Roboflow COCO": (
        f"valid/{HASHED}.jpg",
        {"valid/_annotations.coco.json": coco(f"{HASHED}.jpg", 0, segmentation=PACKED, iscrowd=0)},
        True,
    ),
    "Roboflow VOC": (
        f"valid/{HASHED}.jpg",
        {f"valid/{HASHED}.xml": voc([51, 31, 150, 120])},
        False,
    ),
    "labelme polygon": ("a.jpg", {"a.json": labelme({"points": CORNERS})}, True),
    "labelme rectangle and keypoint": (
        "a.jpg",
        {
            "a.json": labelme(
                {"shape_type": "rectangle", "points": [[150, 120], [50, 30]]},
                {"shape_type": "point", "label": "lid", "points": [[60, 40]]},
            )
        },
        False,
    ),
    "labelme pieces": (
        "a.jpg",
        {
            "a.json": labelme(
                {"shape_type": "rectangle", "group_id": 1, "points": [[50, 30], [100, 60]]},
                {"shape_type": "rectangle", "group_id": 1, "points": [[100, 30], [150, 120]]},
            )
        },
        True,
    ),
    "labelme mask": (
        "a.jpg",
        {
            "a.json": labelme(
                {"shape_type": "mask", "points": [[50, 30], [149, 119]], "mask": BRUSH}
            )
        },
        True,
    ),
    "Ultralytics segments": (
        "images/val/a.jpg",
        {"labels/val/a.txt": OUTLINE, "labels/val.cache": "x", "shop.yaml": NAMES},
        True,
    ),
    "Ultralytics pose": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"{ROW} .4 .4 .6 .6", "data.yaml": f"{NAMES}kpt_shape: [2, 2]"},
        False,
    ),
    "Ultralytics pose, undeclared": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"{ROW} .4 .4 2 0 0 0", "data.yaml": NAMES},
        False,
    ),
    "Ultralytics pose predictions": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"{ROW} .4 .4 .98 .6 .7 .95 .1 .9 .02 0.87", "data.yaml": NAMES},
        False,
    ),
    "Ultralytics tracks": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"{ROW} 0.87 1", "data.yaml": NAMES},
        False,
    ),
    "Ultralytics predictions": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"{ROW} 0.87", "data.yaml": NAMES},
        False,
    ),
}


def exported(folder, name, files):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (photos(folder, 1, first=50) / "room50.jpg").rename(folder / name)
    return write_files(folder, files)


def dataset(out, cutouts, rooms, *options):
    command = ["scenes", cutouts, "--backgrounds", rooms, "--count", 2, "--size", "64x48"]
    return run(main, *command, "--format", "coco,yolo", "--workers", 1, "--out", out, *options)


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_arrives_whole(tmp_path, cutouts, rooms, tool):
    name, files, outlined = EXPORTS[tool]
    real, out = exported(tmp_path / "export", name, files), tmp_path / "out"
    assert list(boxes_in((real / name).parent).values()) == [[("Red", 50, 30, 150, 120)]]
    dataset(out, cutouts, rooms, "--real-val", real)
    (rows,) = (np.loadtxt(path).tolist() for path in out.glob("labels/val/*"))
    assert rows == [1, 0.5, 0.5, 0.5, 0.6]
    found = COCO(out / "annotations/instances_val.json")
    (record,) = found.anns.values()
    assert (record["bbox"], record["iscrowd"]) == (pytest.approx(BOX), 0)
    assert found.annToMask(record).sum() == record["area"] == (6000 if outlined else 9000)
    assert found.annToMask(record)[SHAPE > 0].all()


def test_rows_that_may_be_keypoints_or_an_outline_are_refused(tmp_path):
    files = {"a.txt": f"{ROW} .4 .4 .6 .6", "data.yaml": NAMES}
    with pytest.raises(GddneError, match=r"a\.txt: .*kpt_shape: \[2, 2\]"):
        find_photos(exported(tmp_path, "a.jpg", files))
    write_files(tmp_path, {"a.txt": "1 .4 .4 .6 .4 .6 .6 .4 .6"})
    assert boxes_in(tmp_path) == {"a.jpg": [("Red", 80, 60, 120, 90)]}


@pytest.mark.parametrize("role", ["--real-val", "--backgrounds"])
def test_a_box_is_not_shrunk_to_its_polygon(tmp_path, cutouts, rooms, role):
    labels = coco("a.jpg", bbox=[50.5, 30, 100, 90], segmentation=[[70, 50, 130, 50, 100, 100]])
    real, out = exported(tmp_path / "real", "a.jpg", {"all.json": labels}), tmp_path / "out"
    dataset(out, cutouts, rooms, role, real, "--objects", 0, "--size", "200x150", "--val", 0,
            "--distractor-count", 0)  # fmt: skip
    found = [r for f in out.glob("annotations/*") for r in json.loads(f.read_text())["annotations"]]
    assert {tuple(record["bbox"]) for record in found} == {(50.5, 30, 100, 90)}


def test_a_crowd_is_no_object_and_no_background(tmp_path, cutouts, rooms):
    labels = coco("a.jpg", bbox=[120, 100, 60, 40])
    labels["annotations"] += coco("a.jpg", segmentation=RLE, iscrowd=1)["annotations"]
    real, out = exported(tmp_path / "real", "a.jpg", {"all.json": labels}), tmp_path / "out"
    assert "crowd" in dataset(out, cutouts, rooms, "--real-train", real, "--real-share", 0)
    found = COCO(out / "annotations/instances_train.json").imgToAnns[2_000_000_000]
    assert [record["iscrowd"] for record in found] == [0, 1]
    assert len((out / "labels/train/2000000000.txt").read_text().splitlines()) == 1
    image = read_image(out / "images/train/2000000000.jpg").astype(int)
    assert abs(image[36:54, 56:144] - 114).max() < 8
    assert abs(image - read_image(real / "a.jpg"))[106:134, 126:174].max() < 12


def test_a_dataset_of_ours_reads_back_in_all_its_formats_at_once(tmp_path, cutouts, rooms):
    dataset(tmp_path, cutouts, rooms, "--format", "coco,yolo,voc,labelme,paper", "--count", 4)
    truth = COCO(tmp_path / "annotations/instances_train.json")
    found = boxes_in(tmp_path / "images/train")
    assert len(found) == len(truth.imgs) == 3
    assert truth.anns
    for number, image in truth.imgs.items():
        boxes = [
            (x, y, x + w, y + h) for r in truth.imgToAnns[number] for x, y, w, h in [r["bbox"]]
        ]
        assert sorted(box[1:] for box in found[image["file_name"]]) == sorted(boxes)


def test_predictions_that_are_named_as_ultralytics_names_them_can_be_scored(
    tmp_path, cutouts, rooms
):
    real = exported(tmp_path / "real", "a.jpg", {"all.json": coco("a.jpg")})
    dataset(tmp_path / "out", cutouts, rooms, "--real-train", real)
    truth, predictions = COCO(tmp_path / "out/annotations/instances_train.json"), []
    for path in (tmp_path / "out/labels/train").iterdir():
        height, width = read_image(tmp_path / f"out/images/train/{path.stem}.jpg").shape[:2]
        for category, x, y, w, h in np.loadtxt(path, ndmin=2) * (1, *(width, height) * 2):
            found = {"bbox": [x - w / 2, y - h / 2, w, h], "category_id": int(category) + 1}
            predictions.append(found | {"image_id": int(path.stem), "score": 1})
    assert len(predictions) == len(truth.anns) > 0
    scoring = COCOeval(truth, truth.loadRes(predictions), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    assert scoring.eval["precision"][:, :, :, 0, -1].min() == pytest.approx(1)
