"""Reading the labels that come with real photos: COCO, YOLO or Pascal VOC."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import find_files, read_json, read_text
from gddne.runtime.images import IMAGE_SUFFIXES, image_size_wh
from gddne.runtime.sources.classes import CLASS_LIST, class_name, read_classes

NAME_FILES = ("data.yaml", "dataset.yaml", CLASS_LIST, "obj.names")
STAND_MASK = ".mask.png"
BAD_VALUE = (KeyError, TypeError, ValueError, IndexError, AttributeError, ArithmeticError)


@dataclass(frozen=True)
class Mark:
    """One label of a photo, in shares of its width and height."""

    name: str
    xyxy: tuple[float, ...]
    polygons: tuple[tuple[float, ...], ...] = ()
    crowd: bool = False


@dataclass(frozen=True)
class Photo:
    path: Path
    marks: tuple[Mark, ...] | None = None  # None where no label file speaks of it
    stand_mask: Path | None = None  # white where objects may stand


def _mark(name: str, xyxy: np.ndarray, polygons: list[np.ndarray], crowd: bool = False) -> Mark:
    if xyxy.shape != (4,) or not all(np.abs(x - 0.5).max() < 1 for x in (xyxy, *polygons)):
        raise ValueError("a box or an outline lies far outside its photo")
    shapes = tuple(tuple(polygon.ravel().tolist()) for polygon in polygons)
    return Mark(name, tuple(xyxy.clip(0, 1).tolist()), shapes, crowd)


def _stated_size(photo: Path, width: float, height: float, labels: Path) -> np.ndarray:
    """Labels in pixels fit a resized photo, but not one that EXIF has turned since."""
    actual = image_size_wh(photo)
    if abs(width * actual[1] / (height * actual[0]) - 1) > 0.02:
        cause = f"it has {photo.name} as {width} x {height}, but upright it is %d x %d" % actual
        raise GddneError(labels, cause, "Label the photos as they are shown, with EXIF applied.")
    return np.array([width, height], float)


def _coco(path: Path, photos: dict[str, list[Path]]) -> Iterator[tuple[Path, tuple[Mark, ...]]]:
    if '"annotations"' not in read_text(path):
        return
    saved = read_json(path)
    if "images" not in saved:
        return
    try:
        names = {each["id"]: class_name(each["name"], path) for each in saved["categories"]}
        by_image = defaultdict(list)
        for each in saved["annotations"]:
            by_image[each["image_id"]].append(each)
        for image in saved["images"]:
            named = PurePosixPath(image["file_name"].replace("\\", "/"))
            found = photos.get(named.name, [])
            for narrower in (
                lambda photo: photo.as_posix().endswith(f"/{named}"),  # noqa: B023
                lambda photo: photo.is_relative_to(path.parent),
                lambda photo: path.stem.endswith(photo.parent.name),
            ):
                found = list(filter(narrower, found)) or found
            if len(found) > 1:
                raise ValueError(f"{named} could be {found[0]} or {found[1]}")
            if not found:
                continue
            size, marks = _stated_size(found[0], image["width"], image["height"], path), []
            for each in by_image[image["id"]]:
                corner, extent = np.reshape(each["bbox"], (2, 2)) / size
                drawn = each.get("segmentation")
                shapes = (
                    [np.reshape(p, (-1, 2)) / size for p in drawn] if type(drawn) is list else []
                )
                box, crowd = np.concatenate([corner, corner + extent]), bool(each.get("iscrowd"))
                marks.append(_mark(names[each["category_id"]], box, shapes, crowd))
            yield found[0], tuple(marks)
    except BAD_VALUE as error:
        raise GddneError(path, f"it is not valid COCO ({error!r})", "Mend or move it.") from None


def _voc(path: Path, photo: Path) -> tuple[Mark, ...]:
    try:
        root, marks = ElementTree.fromstring(read_text(path)), []
        stated = [float(root.findtext(f"size/{side}", "")) for side in ("width", "height")]
        size = np.tile(_stated_size(photo, stated[0], stated[1], path), 2)
        for each in root.iter("object"):
            edges = [
                float(each.findtext(f"bndbox/{e}", "")) for e in ("xmin", "ymin", "xmax", "ymax")
            ]
            name = class_name(each.findtext("name", ""), path)
            marks.append(_mark(name, np.subtract(edges, [1, 1, 0, 0]) / size, []))
    except (*BAD_VALUE, ElementTree.ParseError) as error:
        raise GddneError(path, f"it is not valid VOC ({error})", "Mend or move it.") from None
    return tuple(marks)


def _yolo(path: Path, names: list[str] | None) -> tuple[Mark, ...]:
    marks = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        if names is None:
            cause = "it has class numbers, but no file says which class each is"
            raise GddneError(
                path, cause, "Put a data.yaml or classes.txt with it, or pass --classes."
            )
        try:
            category, *numbers = line.split()
            points = np.array(numbers, float).reshape(-1, 2)
            if not 0 <= float(category) < len(names) or len(points) < 2:
                raise ValueError(f"it needs a class below {len(names)} and a box or an outline")
            if len(points) == 2:
                box, shapes = np.ravel([points[0] - points[1] / 2, points[0] + points[1] / 2]), []
            else:
                box, shapes = np.ravel([points.min(0), points.max(0)]), [points]
            marks.append(_mark(names[int(float(category))], box, shapes))
        except ValueError as error:
            cause = f"line {number} is not a YOLO label ({error})"
            raise GddneError(path, cause, "Mend the line, or move the file away.") from None
    return tuple(marks)


def find_photos(folder: Path, default_names: list[str] | None = None) -> list[Photo]:
    """Every image under `folder`, with its labels. YOLO rows fall back on `default_names`."""
    folder = folder.absolute()
    # Given a dataset's images/ or images/train/, its labels lie further up.
    top = next((up.parent for up in (folder, folder.parent) if up.name == "images"), folder)
    files = find_files(folder, IMAGE_SUFFIXES | {".json", ".txt", ".xml"})
    present = set(files)
    paths = [
        f for f in files if f.suffix.lower() in IMAGE_SUFFIXES and not f.name.endswith(STAND_MASK)
    ]
    by_name = defaultdict(list)
    coco: dict[Path, tuple[Mark, ...]] = {}
    for path in paths:
        by_name[path.name].append(path)
    above = [*top.glob("*.json"), *top.glob("annotations/*.json")] if top != folder else []
    for path in [*sorted(above), *(file for file in files if file.suffix.lower() == ".json")]:
        coco.update(_coco(path, by_name))

    @cache
    def names_for(place: Path) -> list[str] | None:
        found = [place / name for name in NAME_FILES if (place / name).is_file()]
        if found:
            return read_classes(found[0])
        return default_names if place == top else names_for(place.parent)

    @cache
    def label_folder(place: Path) -> Path | None:
        parts = place.relative_to(top).parts
        twin = top.joinpath(*("labels" if part == "images" else part for part in parts))
        return twin if twin != place and twin.is_dir() else None

    def marks_of(path: Path) -> tuple[Mark, ...] | None:
        text, twin = path.with_suffix(".txt"), label_folder(path.parent)
        if path in coco:
            return coco[path]
        if text in present or (twin and (text := twin / text.name).is_file()):
            return _yolo(text, names_for(text.parent))
        return _voc(xml, path) if (xml := path.with_suffix(".xml")) in present else None

    stands = (path.with_suffix(STAND_MASK) for path in paths)
    return [
        Photo(p, marks_of(p), mask if mask in present else None) for p, mask in zip(paths, stands)
    ]


def with_classes(photos: list[Photo], classes: list[str], folder: Path) -> list[Photo]:
    """Without the marks of other classes, which are named once."""
    unknown = {mark.name for photo in photos for mark in photo.marks or ()} - set(classes)
    if not unknown:
        return photos
    say(f"{folder}: labels of {', '.join(sorted(unknown))} match no class, and are left out.")
    return [
        replace(p, marks=p.marks and tuple(m for m in p.marks if m.name not in unknown))
        for p in photos
    ]
