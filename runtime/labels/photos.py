"""Finding real photos, and the labels that belong to each."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from gddne.runtime.console import say
from gddne.runtime.files import entries, find_files, natural_key
from gddne.runtime.images import IMAGE_SUFFIXES
from gddne.runtime.labels.marks import Marks, read_coco, read_voc, read_yolo, refuse_other_formats
from gddne.runtime.sources.classes import CLASS_LIST, read_classes

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", CLASS_LIST, "obj.names", "_darknet.labels")
LABEL_FOLDERS = {"images": ("labels", "annotations"), "jpegimages": ("annotations", "labels")}
STAND_MASK = ".mask.png"


@dataclass(frozen=True)
class Photo:
    path: Path
    marks: Marks | None = None  # None where no label file speaks of it
    stand_mask: Path | None = None  # white where objects may stand


def _dataset_of(folder: Path) -> Path:
    """Given a dataset's images/ or images/train/, its labels lie further up."""
    inside = (up for up in (folder, folder.parent) if up.name.lower() in LABEL_FOLDERS)
    return next(inside, folder / "_").parent


def _files_around(folder: Path, top: Path) -> list[Path]:
    """All in `folder`, and those of its dataset. The folder above may be anything: a home, say."""
    if top == folder:
        return find_files(folder)
    kept = {folder.relative_to(top).parts[0].lower(), "labels", "annotations"}
    near = [path for path in entries(top) if path.is_dir() and path.name.lower() in kept]
    loose = [path for path in sorted(top.glob("*.json")) if b'"annotations"' in path.read_bytes()]
    return [*loose, *(file for path in near for file in find_files(path))]


def _own_file(photo: Path, named_alike: list[Path], namesakes: int) -> Path | None:
    """Beside the photo; else in the twin of its folder; else anywhere, if no doubt is left."""

    def is_twin(file: Path) -> bool:
        ours, theirs = photo.parent.parts, file.parent.parts
        return len(ours) == len(theirs) and all(
            a == b or b.lower() in LABEL_FOLDERS.get(a.lower(), ()) for a, b in zip(ours, theirs)
        )

    beside = [file for file in named_alike if file.parent == photo.parent]
    found = beside or list(filter(is_twin, named_alike)) or named_alike * (namesakes == 1)
    return found[0] if found else None


def find_photos(folder: Path, default_names: list[str] | None = None) -> list[Photo]:
    """Every image under `folder`, with its labels. YOLO rows fall back on `default_names`."""
    folder = folder.absolute()
    top = _dataset_of(folder)
    photos, masks = defaultdict[str, list[Path]](list), {}
    by_stem, others = defaultdict[str, list[Path]](list), []
    for file in _files_around(folder, top):
        suffix = file.suffix.lower()
        if file.name.lower().endswith(STAND_MASK):
            masks[file.parent, file.name[: -len(STAND_MASK)]] = file
        elif suffix in IMAGE_SUFFIXES:
            photos[file.name].append(file)
        elif suffix in (".txt", ".xml"):
            by_stem[file.stem].append(file)
        elif suffix in (".json", ".csv"):
            others.append(file)
    paths = sorted((path for same in photos.values() for path in same), key=natural_key)
    stems = Counter(path.stem for path in paths)
    coco: dict[Path, Marks] = {}
    for file in (file for file in others if file.suffix.lower() == ".json"):
        coco.update(read_coco(file, photos))

    @cache
    def names_for(place: Path) -> list[str] | None:
        found = [place / name for name in NAME_FILES if (place / name).is_file()]
        if found:
            return read_classes(found[0])
        return default_names if place == top else names_for(place.parent)

    def marks_of(path: Path) -> Marks | None:
        if path in coco:
            return coco[path]
        if not (file := _own_file(path, by_stem[path.stem], stems[path.stem])):
            return None
        if file.suffix.lower() == ".xml":
            return read_voc(file, path)
        return read_yolo(file, names_for(file.parent))

    found = [
        Photo(path, marks_of(path), masks.get((path.parent, path.stem)))
        for path in paths
        if path.is_relative_to(folder)
    ]
    if not any(photo.marks for photo in found):
        spare = (file for stem, files in by_stem.items() if stem not in stems for file in files)
        for file in (*others, *spare):
            if file.suffix.lower() in (".csv", ".xml"):
                refuse_other_formats(file, file.read_text("latin-1"))
    return found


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
