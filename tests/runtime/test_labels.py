"""Labels are exact, agree between the formats, and load in other people's readers."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from toys import flat_cutouts, run

from gddne.runtime.cli import main
from gddne.runtime.labels.masks import Polygons, RunLengths
from gddne.runtime.labels.outlines import bridged, outlines
from gddne.runtime.labels.rle import compressed, run_lengths
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style

NAMES = ["007", "=1+1", "a<b&c", "no", "茶"]
WIDTH, HEIGHT = 160, 120


def filled(polygons, height, width):
    flat = [np.ravel(polygon).tolist() for polygon in polygons]
    return coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(flat, height, width)))


def bounds(mask):
    ys, xs = np.nonzero(mask)
    return [xs.min(), ys.min(), xs.max() + 1 - xs.min(), ys.max() + 1 - ys.min()]


@settings(max_examples=300)
@given(
    arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()).filter(np.any),
    st.tuples(*[st.integers(0, 2)] * 4),
)
def test_polygons_and_run_lengths_are_exact(mask, margins):
    left, top, right, bottom = margins
    full = np.pad(mask, ((top, bottom), (left, right))).astype(np.uint8)
    polygons = outlines(mask.view(np.uint8), (left, top))
    assert np.array_equal(filled(polygons, *full.shape), full)
    assert np.array_equal(filled([bridged(polygons)], *full.shape), full)
    counts = compressed(run_lengths(mask, (left, top), full.shape[::-1]))
    assert counts.encode() == coco_mask.encode(np.asfortranarray(full))["counts"]
    for stored in (Polygons([bridged(polygons)]), RunLengths(counts, full.shape[::-1], "")):
        assert np.array_equal(stored.bitmap().full(full.shape[::-1]), full)


@settings(max_examples=12)
@given(st.integers(0, 2**40), st.floats(0, 0.9), st.floats(0, 0.9), st.floats(0.05, 1.5))
def test_masks_are_the_visible_pixels(cutouts, seed, occlusion, truncation, scale):
    bounded = {"occlusion": occlusion, "truncation": truncation, "scale": (scale / 2, scale)}
    plain = {"background": "black", "edges": "hard", "jpeg": 100, "objects": 6}
    style = make_style("paste", size=(WIDTH, HEIGHT), **bounded, **plain)
    for scene in Scenes([cutouts], 3, SceneSettings(seed=seed), style):
        masks = [label.full_mask(scene.size_wh) for label in scene.labels]
        assert np.sum(masks, axis=0).max(initial=0) <= 1
        painted = np.zeros((HEIGHT, WIDTH))
        for label, mask in zip(scene.labels, masks):
            assert list(label.xywh) == bounds(mask)
            assert label.visible >= (1 - occlusion) * (1 - truncation) - 0.001
            painted[mask] = (0.114, 0.299)[label.category] * 255  # the luma of blue and of red
        assert np.mean(np.abs(scene.image @ [0.299, 0.587, 0.114] - painted) > 25) < 0.02


def test_whole_boxes_hold_the_visible_ones(cutouts, rooms):
    settings = SceneSettings(backgrounds=rooms)
    visible, whole = (
        [label.xyxy for scene in Scenes([cutouts], 4, settings, style) for label in scene.labels]
        for style in (make_style(boxes="visible"), make_style(boxes="whole"))
    )
    growth = (np.array(whole) - visible) * [-1, -1, 1, 1]
    assert growth.min() == 0 < growth.max()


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


def test_the_hard_cases_occur(dataset):
    coco = COCO(dataset / "annotations/instances_train.json")
    assert any(len(each["segmentation"]) > 1 for each in coco.anns.values())
    assert any(each["bbox"][0] == 0 for each in coco.anns.values())
    assert any(not coco.imgToAnns[number] for number in coco.imgs)


def test_perfect_detections_score_one(dataset):
    coco = COCO(dataset / "annotations/instances_train.json")
    keys = ("image_id", "category_id", "bbox")
    detections = [{key: each[key] for key in keys} | {"score": 1} for each in coco.anns.values()]
    scoring = COCOeval(coco, coco.loadRes(detections), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    assert scoring.eval["precision"][:, :, :, 0, -1].min() == pytest.approx(1)


def test_other_readers_load_it(dataset):
    globox, supervision, webdataset = map(
        pytest.importorskip, ("globox", "supervision", "webdataset")
    )
    path, images = dataset / "annotations/instances_train.json", str(dataset / "images/train")
    total = len(json.loads(path.read_bytes())["annotations"])
    everything = total + len(COCO(path.with_name("instances_val.json")).anns)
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
