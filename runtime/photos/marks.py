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
from gddne.runtime.files import name_key, read_json, read_text
from gddne.runtime.images import image_size_wh
from gddne.runtime.sources.classes import class_name

BAD_VALUE = (TypeError, ValueError, IndexError, AttributeError, ArithmeticError)
# How LabelMe, Label Studio, VIA, Create ML, CVAT, TensorFlow's CSV and Keras's text spell a label.
OTHER_FORMATS = re.compile(
    r'"(shape_type|from_name|shape_attributes|bbox)"\s*:|"label".{0,99}"coordinates"'
    r"|<(box|polygon) label=|\bxmin.ymin\b|\.\w+ (\d+,){4}\d",
    re.DOTALL,
)
SPLIT = re.compile(r"(?<![a-z])(train|val|test)(id|ing|idation)?\d*$", re.IGNORECASE)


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
    try:
        actual = image_size_wh(photo)
    except GddneError:  # whoever decodes it will name it
        return np.array([width, height], float)
    width, height = float(width or 0) or actual[0], float(height or 0) or actual[1]
    if abs(width * actual[1] / (height * actual[0]) - 1) > 0.02:
        cause = f"it has {photo.name} as {width:g} x {height:g}, but upright it is "
        remedy = "Label the photos as they are shown, with EXIF applied."
        raise GddneError(labels, cause + "{} x {}".format(*actual), remedy)
    return np.array([width, height])


def _split_of(*names: str) -> str | None:
    return next((match[1].lower() for name in names if (match := SPLIT.search(name))), None)


def _photo_named(file_name: str, photos: dict[str, list[Path]], labels: Path) -> Path | None:
    named, split = PurePosixPath(file_name.replace("\\", "/")), _split_of(labels.stem)
    found = photos.get(name_key(named.name), [])
    if split and not named.parent.name:  # instances_val.json does not speak of train/1.jpg
        found = [photo for photo in found if _split_of(photo.parent.name) in (None, split)]
    for narrower in (
        lambda photo: photo.as_posix().endswith(f"/{named}"),
        lambda photo: photo.is_relative_to(labels.parent),
        lambda photo: labels.stem.endswith(photo.parent.name),
    ):
        found = list(filter(narrower, found)) or found
    if len(found) > 1:
        raise ValueError(f"{named} could be {found[0]} or {found[1]}")
    return found[0] if found else None


def is_coco(content: bytes) -> bool:
    """Whether a JSON file is, or begins like, COCO's instances: not its captions or keypoints."""
    has_table = re.search(rb'"images"\s*:\s*\[\s*\{|"categories"\s*:\s*\[\s*\{', content)
    return bool(has_table) and not re.search(rb'"(caption|num_keypoints)"\s*:', content)


def read_coco(path: Path, photos: dict[str, list[Path]]) -> Iterator[tuple[Path, Marks]]:
    """The marks of those `photos`, listed by `name_key`, that the file speaks of."""
    saved = read_json(path)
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
