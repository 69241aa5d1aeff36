"""Finding real photos, and the labels that belong to each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, find_files, name_key
from gddne.runtime.images import IMAGE_SUFFIXES
from gddne.runtime.photos.marks import (
    OTHER_FORMATS,
    Marks,
    is_coco,
    read_coco,
    read_voc,
    read_yolo,
)
from gddne.runtime.sources.classes import CLASS_LIST, read_classes

NAME_FILES = ("data.yaml", CLASS_LIST, "obj.names", "_darknet.labels")
IMAGE_FOLDERS = ("images", "jpegimages", "img")
LABEL_FOLDERS = ("labels", "annotations", "ann")
VOC_MASKS = ("SegmentationClass", "SegmentationObject")
STAND_MASK = ".mask.png"


@dataclass(frozen=True)
class Photo:
    path: Path
    marks: Marks | None = None  # None where no label file speaks of it
    stand_mask: Path | None = None  # white where objects may stand


def _dataset_of(folder: Path) -> Path:
    """Given a dataset's images/ or images/train/, its labels lie further up."""
    inside = (up.parent for up in (folder, folder.parent) if up.name.lower() in IMAGE_FOLDERS)
    return next(inside, folder)


def _files_around(folder: Path, top: Path) -> list[Path]:
    """All in `folder`, and those of its dataset. The folder above may be anything: a home, say."""
    if top == folder:  # COCO's own layout has annotations/instances_val.json beside val/
        beside = sorted(folder.parent.glob("annotations/*.json"))
        return [*(f for f in beside if f.stem.endswith(f"_{folder.name}")), *find_files(folder)]
    kept = {folder.relative_to(top).parts[0].lower(), *LABEL_FOLDERS}
    near = [path for path in entries(top) if path.is_dir() and path.name.lower() in kept]
    return [*sorted(top.glob("*.json")), *(file for path in near for file in find_files(path))]


def _from_coco(files: Iterable[Path], paths: list[Path]) -> dict[Path, Marks]:
    photos, found = defaultdict(list), dict[Path, tuple[Path, Marks]]()
    for path in paths:
        photos[name_key(path.name)].append(path)
    for file in files:
        for photo, marks in read_coco(file, photos):
            first, earlier = found.get(photo, (file, ()))
            if marks != earlier and {m.name for m in marks} & {m.name for m in earlier}:
                cause = f"it and {first.name} label {photo.name} differently"
                raise GddneError(file, cause, "Move one of them away.")
            found[photo] = first, marks if marks == earlier else earlier + marks
    return {photo: marks for photo, (_, marks) in found.items()}


def _own_files(labels: list[Path], paths: list[Path]) -> dict[Path, Path]:
    """Each photo's file: beside it, in its folder's twin, or in a folder of labels alone."""

    @cache
    def twins(folder: Path) -> tuple[str, ...]:
        paired = IMAGE_FOLDERS + LABEL_FOLDERS
        return tuple("" if part.lower() in paired else part for part in folder.parts)

    pictured = {twins(path.parent) for path in paths}
    at: dict[tuple[object, str], Path] = {}
    for file in labels:
        places = [file.parent, twins(file.parent) if twins(file.parent) in pictured else None]
        for place in places:
            at.setdefault((place, name_key(file.stem)), file)
    stems, own = Counter(name_key(path.stem) for path in paths), {}
    for path in paths:
        stem = name_key(path.stem)
        places = [path.parent, twins(path.parent), *[None] * (stems[stem] == 1)]
        if found := [at[place, stem] for place in places if (place, stem) in at]:
            own[path] = found[0]
    return own


def _names_file(place: Path, top: Path) -> Path | None:
    """The nearest list of classes. Roboflow and CVAT keep theirs above the split's folder."""
    for folder in (place, *place.parents):
        known = [folder / name for name in NAME_FILES if (folder / name).is_file()]
        others = (f for f in sorted(folder.glob("*.y*ml")) if b"\nnames:" in b"\n" + f.read_bytes())
        if found := known[:1] or list(others):
            return found[0] if len(found) == 1 else None
        if not folder.is_relative_to(top):
            break
    return None


def _refuse_other_formats(files: Iterable[Path], unlabelled: list[Path]) -> None:
    """Ignoring such labels would teach their objects as background."""
    for file in files if unlabelled else ():
        text = file.read_text("utf-8", "replace")
        if OTHER_FORMATS.search(text) and any(path.name in text for path in unlabelled):
            cause = "it holds labels in a format that gddne does not read"
            raise GddneError(file, cause, "Export them as COCO, YOLO or Pascal VOC, in its place.")


def find_photos(folder: Path, default_names: list[str] | None = None) -> list[Photo]:
    """Every image under `folder`, with its labels. YOLO rows fall back on `default_names`."""
    given, folder = folder, folder.absolute()
    top, kinds = _dataset_of(folder), defaultdict(list)
    for file in _files_around(folder, top):
        if file.name.lower().endswith(STAND_MASK):
            kinds[STAND_MASK].append(file)
        elif file.parent.name not in VOC_MASKS and file.name not in NAME_FILES:
            suffix = file.suffix.lower()
            kind = "coco" if suffix == ".json" and is_coco(file.read_bytes()) else suffix
            kinds["image" if suffix in IMAGE_SUFFIXES else kind].append(file)
    masks = {(f.parent, f.name[: -len(STAND_MASK)]): f for f in kinds[STAND_MASK]}
    coco = _from_coco(kinds["coco"], kinds["image"])
    own = _own_files(kinds[".txt"] + kinds[".xml"], kinds["image"])
    numbering: dict[str, None] = {}

    @cache
    def names_for(place: Path) -> list[str] | None:
        listed = _names_file(place, top)
        names = read_classes(listed) if listed else default_names
        numbering[f"; YOLO's class 0 is {names and names[0]}, as in {listed or 'the dataset'}"] = (
            None
        )
        return names

    def marks_of(path: Path) -> Marks | None:
        if path in coco or path not in own:
            return coco.get(path)
        if own[path].suffix.lower() == ".xml":
            return read_voc(own[path], path)
        return read_yolo(own[path], names_for(own[path].parent))

    photos = [
        Photo(path, marks_of(path), masks.get((path.parent, path.stem)))
        for path in kinds["image"]
        if top == folder or path.is_relative_to(folder)
    ]
    unlabelled, used = [photo.path for photo in photos if photo.marks is None], set(own.values())
    spare = [f for kind in (".json", ".csv", ".xml", ".txt") for f in kinds[kind] if f not in used]
    _refuse_other_formats(spare, unlabelled)
    if len(unlabelled) < len(photos) or kinds["coco"] or len(spare) > 9:
        count = f"{len(photos) - len(unlabelled):,} of its {len(photos):,} photos have labels"
        say(f"{given}: {count}{''.join(list(numbering)[:3])}.")
    return photos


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
