"""Annotations survive writing and reading in every format, to that format's precision."""

import json
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gddne.runtime.classes import read_classes
from gddne.runtime.files import write_file
from gddne.runtime.labels.coco import Coco, label_of, read_coco
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.labelme import Labelme, read_labelme
from gddne.runtime.labels.masks import Bitmap, Polygons
from gddne.runtime.labels.paper import Paper, read_paper
from gddne.runtime.labels.shards import shards
from gddne.runtime.labels.voc import Voc, read_voc
from gddne.runtime.labels.writer import Row
from gddne.runtime.labels.yolo import Yolo, read_yolo

CLASSES = ("007", "=1+1", 'a<b&"c",', "no", "茶 can")
SIZE = (64, 48)
FLAGS = ("truncated", "mirrored", "difficult", "crowd")
EVERYTHING = ("pose", "score", "visible", "transform", *FLAGS)


def hundredths(low, high):
    return st.integers(low * 100, high * 100).map(lambda number: number / 100)


@st.composite
def labels(draw):
    x, y, kind = draw(hundredths(0, 40)), draw(hundredths(0, 24)), draw(st.integers(0, 2))
    right, bottom = (round(edge + draw(hundredths(3, 20)), 2) for edge in (x, y))
    box, mask = (x, y, right, bottom), None
    if kind == 1:
        mask = Polygons([np.array([(x, y), (right, y), (right, bottom), (x + 1, bottom - 1)])])
    elif kind == 2:
        shape = st.tuples(st.integers(1, 7), st.integers(1, 7))
        pixels = draw(arrays(bool, shape, fill=st.nothing()).filter(np.any))
        mask = Bitmap(pixels.astype(np.uint8), int(x), int(y)).trimmed()
        box = mask.bounds
    share = st.none() | hundredths(0, 1)
    return Label(
        draw(st.integers(0, len(CLASSES) - 1)),
        box,
        mask,
        draw(st.none() | st.tuples(hundredths(0, 359), hundredths(-90, 90))),
        draw(share),
        draw(share),
        draw(st.none() | st.tuples(*[hundredths(-1, 1)] * 8)),
        *(draw(st.booleans()) for _ in FLAGS),
    )


def written(writer, image):
    rows = []
    for made in writer.add(image, "val"):
        if isinstance(made, Row):
            rows.append(made)
        elif made.content is not None:
            write_file(writer.out / made.name, made.content)
    writer.finish(lambda table: (row.line for row in rows if row.table == table), ["val"])
    return writer.out


def through_coco(out, image, masks="polygons"):
    return read_coco(written(Coco(out, CLASSES, masks), image) / "annotations/instances_val.json")[
        0
    ]


def through_yolo(out, image, segments=False):
    written(Yolo(out, CLASSES, segments), image)
    classes = tuple(read_classes(out / "data.yaml"))
    (found,) = read_yolo([out / "labels/val/7.txt"], classes, "segment")
    return replace(found, labels=tuple(label.moved(SIZE) for label in found.labels))


def through_voc(out, image):
    return read_voc(written(Voc(out, CLASSES), image) / "VOC/Annotations/7.xml")


def through_labelme(out, image):
    return read_labelme(written(Labelme(out, CLASSES), image) / "labelme/val/7.json")


def through_paper(out, image):
    return read_paper(written(Paper(out, CLASSES), image) / "annotations/paper_val.csv")[0]


def through_shard(out, image):
    with shards(out, "0", "polygons") as add:
        shard = add(image, "val", b"")
    with tarfile.open(out / shard.name) as archive:
        saved = json.load(archive.extractfile("7.json"))
    found = (label_of(each, CLASSES.index(each["category"]), out) for each in saved["annotations"])
    return ImageLabels(saved["file_name"], (saved["width"], saved["height"]), tuple(found), CLASSES)


# For each format: the way there and back, its precision in pixels, and what else it holds.
FORMATS = {
    "coco": (through_coco, 1e-6, ("mask", *EVERYTHING)),
    "coco-rle": (lambda *given: through_coco(*given, "rle"), 1e-6, ("mask", *EVERYTHING)),
    "webdataset": (through_shard, 1e-6, ("mask", *EVERYTHING)),
    "labelme": (through_labelme, 1e-6, ("mask", "score", *FLAGS)),
    "yolo": (through_yolo, 1e-3, ()),
    "yolo-seg": (lambda *given: through_yolo(*given, True), 1e-3, ("mask",)),
    "voc": (through_voc, 0.5, ("score", "truncated")),
    "paper": (through_paper, 1e-6, ()),
}


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=60)
@given(first=labels(), others=st.lists(labels(), max_size=4))
def test_annotations_survive(tmp_path_factory, name, first, others):
    through, pixels, kept = FORMATS[name]
    sent = (replace(first, crowd=False), *others)
    image = ImageLabels("7.jpg", SIZE, sent, CLASSES)
    found = through(tmp_path_factory.getbasetemp() / f"round-trip-{name}", image)
    if name in ("yolo", "yolo-seg", "paper"):
        sent = [label for label in sent if not label.crowd]
    assert len(found.labels) == len(sent)
    for before, after in zip(sent, found.labels):
        assert found.classes[after.category] == CLASSES[before.category]
        assert after.xyxy == pytest.approx(before.xyxy, abs=pixels + 1e-9)
        for field in set(kept) - {"mask"}:
            assert getattr(after, field) == getattr(before, field)
        if "mask" in kept and (before.mask or name != "yolo-seg"):
            assert (after.mask is None) == (before.mask is None)
            assert np.array_equal(after.full_mask(SIZE), before.full_mask(SIZE))
        if name == "voc":
            assert after.difficult == (before.difficult or before.crowd)


def test_coco_keeps_an_objects_rotation(tmp_path):
    rotation = (0, 1, 0), (0.6, 0, -0.8), (-0.8, 0, -0.6)
    label = Label(0, (1, 2, 9, 8), pose=(30, 15), roll=-12.5, rotation=rotation)
    assert through_coco(tmp_path, ImageLabels("1.jpg", SIZE, (label,), CLASSES)).labels == (label,)
