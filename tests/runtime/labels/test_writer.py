"""Labels are exact, agree between the formats, and load in other people's readers."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from runtime.labels.reference import bounds, filled
from toys import flat_cutouts, run

from gddne.runtime.cli import main

NAMES = ["007", "=1+1", "a<b&c", "no", "茶"]
WIDTH, HEIGHT = 160, 120


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, rooms):
    """Every format, and in a twin folder the alternatives: segments and run lengths."""
    folder = tmp_path_factory.mktemp("formats")
    for index, name in enumerate(NAMES):
        flat_cutouts(folder / "cutouts" / name, (50 * index, 200, 90))
    command = ["scenes", folder / "cutouts", "--backgrounds", rooms, "--count", 30, "--empty", 0.2]
    command += ["--size", f"{WIDTH}x{HEIGHT}", "--chunk", 8, "--workers", 1, "--objects", "3-6"]
    run(main, *command, "--out", folder / "a", "--format", "coco,yolo,voc,paper,webdataset")
    run(main, *command, "--out", folder / "b", "--format", "coco,yolo-seg", "--masks", "rle")
    return folder / "a"


@pytest.mark.parametrize("split", ["train", "val"])
def test_the_formats_agree(dataset, split):
    twin = dataset.with_name("b")
    coco, rle = (COCO(each / f"annotations/instances_{split}.json") for each in (dataset, twin))
    assert set(coco.dataset) == {"info", "licenses", "categories", "images", "annotations"}
    assert [coco.cats[number]["name"] for number in range(1, 6)] == NAMES
    assert yaml.safe_load((dataset / "data.yaml").read_bytes())["names"] == dict(enumerate(NAMES))
    assert len(coco.imgs) == {"train": 27, "val": 3}[split]
    assert len(coco.anns) > len(coco.imgs)
    with (dataset / f"annotations/paper_{split}.csv").open(encoding="utf-8") as file:
        paper = iter(list(csv.reader(file))[1:])
    for image in coco.imgs.values():
        stem, found = image["file_name"][:-4], coco.imgToAnns[image["id"]]
        boxes, segments = (
            (each / f"labels/{split}/{stem}.txt").read_text().splitlines()
            for each in (dataset, twin)
        )
        voc = ElementTree.parse(dataset / f"VOC/Annotations/{stem}.xml").findall("object")
        assert len(found) == len(boxes) == len(segments) == len(voc)
        for each, box, segment, entry in zip(found, boxes, segments, voc):
            (x, y, w, h), category = each["bbox"], each["category_id"] - 1
            mask, name = coco.annToMask(each), NAMES[category]
            assert (bounds(mask), mask.sum()) == (each["bbox"], each["area"])
            assert np.array_equal(rle.annToMask(rle.anns[each["id"]]), mask)
            expected = [category, (x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT]
            assert list(map(float, box.split())) == pytest.approx(expected, abs=1e-6)
            points = np.array(segment.split()[1:], float).reshape(-1, 2) * (WIDTH, HEIGHT)
            assert np.array_equal(filled([points.round()], HEIGHT, WIDTH), mask)
            assert entry.findtext("name") == name
            assert [int(edge.text) for edge in entry.find("bndbox")] == [x + 1, y + 1, x + w, y + h]
            safe = "'" * name.startswith("=") + name
            assert next(paper) == [image["file_name"], *map(str, each["bbox"]), safe]
            assert each["elevation"] in (0, 15, 30)
            assert 0 < each["visible"] <= 1
    assert next(paper, None) is None


def test_the_hard_cases_occur(dataset):
    coco = COCO(dataset / "annotations/instances_train.json")
    assert any(len(each["segmentation"]) > 1 for each in coco.anns.values())
    assert any(each["bbox"][0] == 0 for each in coco.anns.values())
    assert any(not coco.imgToAnns[number] for number in coco.imgs)


def test_perfect_detections_score_one(dataset):
    coco = COCO(dataset / "annotations/instances_train.json")

    def lowest_precision(shift):
        detections = [
            {key: each[key] for key in ("image_id", "category_id")}
            | {"bbox": [each["bbox"][0] + shift, *each["bbox"][1:]], "score": 1}
            for each in coco.anns.values()
        ]
        scoring = COCOeval(coco, coco.loadRes(detections), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        return scoring.eval["precision"][:, :, :, 0, -1].min()

    assert {each["category_id"] for each in coco.anns.values()} == {1, 2, 3, 4, 5}
    assert lowest_precision(shift=0) == pytest.approx(1)
    assert lowest_precision(shift=2) == 0


def test_other_readers_load_it(dataset):
    globox, supervision, webdataset = map(
        pytest.importorskip, ("globox", "supervision", "webdataset")
    )
    path, images = dataset / "annotations/instances_train.json", str(dataset / "images/train")
    total = len(json.loads(path.read_bytes())["annotations"])
    everything = total + len(COCO(path.with_name("instances_val.json")).anns)
    assert 0 < total < everything
    assert globox.AnnotationSet.from_coco(path).nb_boxes() == total
    assert (
        globox.AnnotationSet.from_pascal_voc(dataset / "VOC/Annotations").nb_boxes() == everything
    )
    load, voc = supervision.DetectionDataset, dataset / "VOC"
    for loaded, count in (
        (load.from_coco(images, str(path), force_masks=True, mask_rasterizer="pycocotools"), total),
        (load.from_yolo(images, str(dataset / "labels/train"), str(dataset / "data.yaml")), total),
        (load.from_pascal_voc(str(voc / "JPEGImages"), str(voc / "Annotations")), everything),
    ):
        assert sorted(loaded.classes) == NAMES
        assert sum(len(detections) for detections in loaded.annotations.values()) == count
    shards = sorted(map(str, dataset.glob("shards/train-*.tar")))
    samples = list(webdataset.WebDataset(shards, shardshuffle=False))
    assert sum(len(json.loads(sample["json"])["annotations"]) for sample in samples) == total
    assert samples[0]["jpg"] == (dataset / f"images/train/{samples[0]['__key__']}.jpg").read_bytes()
