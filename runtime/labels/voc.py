"""Pascal VOC: VOC/Annotations, VOC/ImageSets/Main and VOC/JPEGImages."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gddne.runtime.files import read_text
from gddne.runtime.labels.label import ImageLabels, Label, box_around_turned, box_between
from gddne.runtime.labels.masks import polygons_from
from gddne.runtime.labels.reading import Numbering, flag_of, number_or_none, reading, stated_size
from gddne.runtime.labels.writer import File, Row, Tables, Writer, image_path, write_lines

EDGES = ("xmin", "ymin", "xmax", "ymax")
SIGNATURE = re.compile(r"<annotation[\s>/]")


def _element(tag: str, *children: Element, **texts: object) -> Element:
    element = Element(tag)
    for name, text in texts.items():
        if text is not None:
            ElementTree.SubElement(element, name).text = str(text)
    element.extend(children)
    return element


class Voc(Writer):
    marks_crowds = True  # as difficult

    def add(self, image: ImageLabels, split: str) -> Iterable[Row | File]:
        width, height = image.size_wh or (0, 0)
        size = _element("size", width=width, height=height, depth=3)
        root = _element("annotation", size, folder="JPEGImages", filename=image.file_name)
        for label in image.labels:
            left, top, right, bottom = map(round, label.xyxy)
            edges = left + 1, top + 1, max(right, left + 1), max(bottom, top + 1)  # 1-based
            fields = {
                "name": self.classes[label.category],
                "pose": "Unspecified",
                "truncated": int(label.truncated),
                "difficult": int(label.crowd or label.difficult),
                "confidence": label.score,
                "model_made": int(label.model_made) or None,
            }
            root.append(_element("object", _element("bndbox", **dict(zip(EDGES, edges))), **fields))
        yield File(f"VOC/Annotations/{image.stem}.xml", ElementTree.tostring(root))
        yield File(f"VOC/JPEGImages/{image.file_name}", link=image_path(image, split))
        yield Row(f"voc_{split}", image.stem)

    def finish(self, tables: Tables, splits: list[str]) -> None:
        for split in splits:
            write_lines(self.out / f"VOC/ImageSets/Main/{split}.txt", tables(f"voc_{split}"))


def read_voc(path: Path) -> ImageLabels:
    with reading(path, "VOC"):
        root, number = ElementTree.fromstring(read_text(path).lstrip()), Numbering(path)
        objects = list(root.iter("object"))
        # The standard counts whole pixels from 1. CVAT writes decimals, and counts from 0.
        starts = [each.findtext(f"bndbox/{edge}", "") for each in objects for edge in EDGES[:2]]
        first = int(all(text.strip().isdecimal() and int(text) for text in starts))
        labels = tuple(_label(each, number(each.findtext("name", "")), first) for each in objects)
        size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
        return ImageLabels(root.findtext("filename", "").strip(), size, labels, number.classes)


def _label(element: Element, category: int, first: int) -> Label:
    edges = {edge.tag: edge.text or "" for edge in element.iterfind("bndbox/*")}
    left, top, right, bottom = box_between(*(float(edges[edge]) for edge in EDGES))
    box = left - first, top - first, right, bottom
    if degrees := element.findtext("attributes/attribute[name='rotation']/value"):
        box = box_around_turned(box, float(degrees))
    outlines = (
        [float(n.text or "") - first for n in polygon.iter() if n.tag[0] in "xy"]
        for polygon in element.iterfind("polygon")
    )
    return Label(
        category,
        box,
        polygons_from(outlines),
        score=number_or_none(element.findtext("confidence")),
        truncated=flag_of(element.findtext("truncated")),
        difficult=flag_of(element.findtext("difficult")),
        model_made=flag_of(element.findtext("model_made")),
    )
