"""Reading one file of real photos' labels: COCO, YOLO or Pascal VOC."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.files import parse_json, read_text
from gddne.runtime.images import image_size_wh
from gddne.runtime.sources.classes import class_name

BAD_VALUE = (TypeError, ValueError, IndexError, AttributeError, ArithmeticError)
# How LabelMe, Label Studio, VIA, Create ML, CVAT and TensorFlow's CSV files spell a label.
OTHER_FORMATS = re.compile(
    r'"(shape_type|from_name|shape_attributes|bbox)"\s*:|"label".{0,99}"coordinates"'
    r"|<(box|polygon) label=|\bxmin.ymin\b",
    re.DOTALL,
)


@dataclass(frozen=True)
class Mark:
    """One label of a photo, in shares of its width and height."""

    name: str
    xyxy: tuple[float, ...]
    polygons: tuple[tuple[float, ...], ...] = ()
    crowd: bool = False


Marks = tuple[Mark, ...]


def _mark(name: str, xyxy: np.ndarray, polygons: list[np.ndarray], crowd: bool = False) -> Mark:
    if xyxy.shape != (4,) or not all(np.abs(x - 0.5).max() < 1 for x in (xyxy, *polygons)):
        raise ValueError("a box or an outline does not lie on its photo")
    shapes = tuple(tuple(polygon.ravel().tolist()) for polygon in polygons)
    corners = np.sort(xyxy.reshape(2, 2), 0)  # a box that was dragged up or left
    return Mark(name, tuple(corners.clip(0, 1).ravel().tolist()), shapes, crowd)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ElementTree.ParseError, *BAD_VALUE) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else error
        raise GddneError(path, f"it is not valid {kind}: {why}", "Mend or move it.") from None


def _stated_size(photo: Path, width: Any, height: Any, labels: Path) -> np.ndarray:
    """Labels in pixels fit a resized photo, but not one that EXIF has turned since."""
    actual = image_size_wh(photo)
    width, height = float(width or 0) or actual[0], float(height or 0) or actual[1]
    if abs(width * actual[1] / (height * actual[0]) - 1) > 0.02:
        cause = f"it has {photo.name} as {width:g} x {height:g}, but upright it is "
        remedy = "Label the photos as they are shown, with EXIF applied."
        raise GddneError(labels, cause + "{} x {}".format(*actual), remedy)
    return np.array([width, height])


def refuse_other_formats(path: Path, text: str) -> None:
    """Ignoring such labels would teach their objects as background."""
    if OTHER_FORMATS.search(text):
        cause = "it holds labels in a format that gddne does not read"
        raise GddneError(path, cause, "Export them as COCO, YOLO or Pascal VOC, in its place.")


def _photo_named(file_name: str, photos: dict[str, list[Path]], labels: Path) -> Path | None:
    named = PurePosixPath(file_name.replace("\\", "/"))
    found = photos.get(named.name, [])
    for narrower in (
        lambda photo: photo.as_posix().endswith(f"/{named}"),
        lambda photo: photo.is_relative_to(labels.parent),
        lambda photo: labels.stem.endswith(photo.parent.name),
    ):
        found = list(filter(narrower, found)) or found
    if len(found) > 1:
        raise ValueError(f"{named} could be {found[0]} or {found[1]}")
    return found[0] if found else None


def read_coco(path: Path, photos: dict[str, list[Path]]) -> Iterator[tuple[Path, Marks]]:
    """The marks of those `photos`, listed by file name, that a JSON file speaks of."""
    text = read_text(path)
    saved = parse_json(text, path)
    if not (isinstance(saved, dict) and {"images", "annotations"} <= saved.keys()):
        refuse_other_formats(path, text)
        return
    with _reading(path, "COCO"):
        names = {each["id"]: class_name(str(each["name"]), path) for each in saved["categories"]}
        by_image = defaultdict(list)
        for each in saved["annotations"]:
            by_image[str(each["image_id"])].append(each)
        for image in saved["images"]:
            if not (photo := _photo_named(image["file_name"], photos, path)):
                continue
            size, marks = _stated_size(photo, image.get("width"), image.get("height"), path), []
            for each in by_image[str(image["id"])]:
                corner, extent = np.array(each["bbox"], float).reshape(2, 2) / size
                drawn = each.get("segmentation")
                outlines = filter(None, drawn) if isinstance(drawn, list) else ()
                shapes = [np.array(outline, float).reshape(-1, 2) / size for outline in outlines]
                box = np.concatenate([corner, corner + extent])
                crowd = bool(int(each.get("iscrowd") or 0))
                marks.append(_mark(names[each["category_id"]], box, shapes, crowd))
            yield photo, tuple(marks)


def read_voc(path: Path, photo: Path) -> Marks:
    with _reading(path, "VOC"):
        root, marks = ElementTree.fromstring(read_text(path)), []
        stated = root.findtext("size/width"), root.findtext("size/height")
        size = np.tile(_stated_size(photo, *stated, path), 2)
        for each in root.iter("object"):
            edges = [
                float(each.findtext(f"bndbox/{e}", "")) for e in ("xmin", "ymin", "xmax", "ymax")
            ]
            name = class_name(each.findtext("name", ""), path)
            marks.append(_mark(name, np.subtract(edges, [1, 1, 0, 0]) / size, []))
    return tuple(marks)


def read_yolo(path: Path, names: list[str] | None) -> Marks:
    marks = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        if names is None:
            cause = "it has class numbers, but no file says which class each is"
            raise GddneError(
                path, cause, "Put a data.yaml or classes.txt with it, or pass --classes."
            )
        with _reading(path, f"YOLO at line {number}"):
            category, *numbers = map(float, line.split())
            if not 0 <= category < len(names) or len(numbers) < 4 or len(numbers) % 2:
                raise ValueError(f"it needs a class below {len(names)}, then a box or an outline")
            points = np.reshape(numbers, (-1, 2))
            if len(points) == 2:
                box, shapes = np.ravel([points[0] - points[1] / 2, points[0] + points[1] / 2]), []
            else:
                box, shapes = np.ravel([points.min(0), points.max(0)]), [points]
            marks.append(_mark(names[int(category)], box, shapes))
    return tuple(marks)
