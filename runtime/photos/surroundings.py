"""The files in and around a folder of photos that may bear on them."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gddne.runtime.files import find_files, is_hidden, links_back
from gddne.runtime.images import IMAGE_SUFFIXES
from gddne.runtime.photos.class_lists import PLAIN_LISTS
from gddne.runtime.photos.matching import IMAGE_FOLDERS, LABEL_FOLDERS, SPLIT, split_in

LABEL_SUFFIXES = frozenset({".json", ".jsonl", ".xml", ".txt", ".csv", ".tsv"})
STAND_MASK = ".mask"  # ends the stem
MASK_FOLDERS = ("segmentation", "annotationsvisualization", "mask")  # how their names begin
MASK_ENDING = re.compile(r"[_-]mask$")
MOST_FOLDERS = 2000  # searched for namesakes: the folder above may be anything, such as a home


def _children(folder: Path) -> list[Path]:
    """The folder's visible entries, or none if it cannot be read."""
    with suppress(OSError):
        return [path for path in sorted(folder.iterdir()) if not is_hidden(path.name)]
    return []


class Surroundings:
    """A folder's photos and masks, and the files `inside` and `outside` it that may be labels."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        kinds: dict[str, list[Path]] = defaultdict(list)
        for file in find_files(folder):
            kinds[_kind(str(file))].append(file)
        self.inside, self.stand_masks = kinds["labels"], kinds["stand mask"]
        self.mask_images = _pictures_of_labels(kinds["picture"], folder)
        self.photos = [path for path in kinds["picture"] if path not in self.mask_images]
        # Given a part of a set's images/, its labels lie further up.
        tops = (up.parent for up in (folder, *folder.parents) if up.name.lower() in IMAGE_FOLDERS)
        top = next(tops, None)
        self.highest = (top or folder).parent  # Roboflow keeps data.yaml above the split's folder
        self._above = list(dict.fromkeys([folder.parent, top or folder.parent]))
        self.outside = [
            file
            for up in self._above
            for entry in _children(up)
            if not folder.is_relative_to(entry)
            for file in (find_files(entry) if _is_for_labels(entry) else [entry])
            if _kind(name := str(file)) == "labels"
            and not self._is_of_another_split(name[len(str(up)) :])
        ]

    def _is_of_another_split(self, name: str) -> bool:
        """Only to save time: COCO's instances_train2017.json has 450 MB."""
        own = SPLIT.fullmatch(self.folder.name.lower())
        return bool(own and split_in(name) not in (None, own[1]))

    def neighbours(self) -> list[Path]:
        """The photos outside the folder, which a label file up there could mean as well."""
        found, folders = [], [self._above[-1]]
        for folder in islice(folders, MOST_FOLDERS):  # it grows, so the nearest come first
            with suppress(OSError), os.scandir(folder) as listed:
                for entry in sorted(listed, key=lambda each: each.name):
                    if is_hidden(entry.name) or entry.path == str(self.folder):
                        continue
                    if entry.is_dir():
                        folders += [Path(entry)] * (not links_back(entry, self.folder))
                    elif _kind(entry.path) == "picture":
                        found.append(Path(entry))
        masks = _pictures_of_labels(found + self.photos, self._above[-1])
        return [path for path in found if path not in masks]


def _is_for_labels(entry: Path) -> bool:
    return entry.name.lower() in LABEL_FOLDERS and entry.is_dir()


def _kind(path: str) -> str:
    name = path.rpartition(os.sep)[2].lower()
    stem, dot, suffix = name.rpartition(".")
    if dot + suffix in IMAGE_SUFFIXES:
        return "stand mask" if stem.endswith(STAND_MASK) else "picture"
    return "labels" if dot + suffix in LABEL_SUFFIXES and name not in PLAIN_LISTS else "other"


def _pictures_of_labels(pictures: list[Path], top: Path) -> dict[Path, str]:
    """Those such as masks/a.png and a_mask.png, each with the stem of the photo that it labels."""
    found, start, stems = {}, len(str(top)), set()
    for path in pictures:
        folders, _, name = str(path)[start:].lower().rpartition(os.sep)
        stem = name.rpartition(".")[0]
        if MASK_ENDING.search(stem) or any(f"{os.sep}{each}" in folders for each in MASK_FOLDERS):
            found[path] = MASK_ENDING.sub("", stem)
        else:
            stems.add(stem)
    return {path: stem for path, stem in found.items() if stem in stems}
