"""The files in and around a folder of photos that may bear on them."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from gddne.runtime.files import find_files, is_hidden
from gddne.runtime.images import IMAGE_SUFFIXES
from gddne.runtime.photos.class_lists import PLAIN_LISTS
from gddne.runtime.photos.owners import IMAGE_FOLDERS, LABEL_FOLDERS, split_in

LABEL_SUFFIXES = frozenset({".json", ".jsonl", ".xml", ".txt", ".csv", ".tsv"})
STAND_MASK = ".mask.png"
# Pictures of labels, which Pascal VOC and labelme keep with the photos.
MASK_FOLDERS = ("segmentationclass", "segmentationobject", "annotationsvisualization")


def _direct(folder: Path) -> list[Path]:
    """The folder above may be anything, such as a home, so none of it has to be readable."""
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if not is_hidden(name)]  # noqa: PTH208
    return []


class Surroundings:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        kinds: dict[str, list[Path]] = defaultdict(list)
        for file in find_files(folder):
            kinds[_kind(file)].append(file)
        self.photos, self.inside = kinds["photo"], kinds["labels"]
        self.stand_masks, self.mask_images = kinds["stand mask"], kinds["mask"]
        # Given a set's images/ or images/train/, its labels lie further up.
        tops = (up.parent for up in (folder, folder.parent) if up.name.lower() in IMAGE_FOLDERS)
        top = next(tops, None)
        self.highest = (top or folder).parent  # Roboflow keeps data.yaml above the split's folder
        self._above = list(dict.fromkeys([folder.parent, top or folder.parent]))
        self.outside = [
            file
            for up in self._above
            for entry in _direct(up)
            if not folder.is_relative_to(entry)
            for file in _expanded(entry, LABEL_FOLDERS)
            if _kind(file) == "labels" and not self._is_of_another_split(file, up)
        ]

    def _is_of_another_split(self, file: Path, up: Path) -> bool:
        """Only to save time: COCO's instances_train2017.json has 450 MB."""
        own, other = split_in(self.folder.name), split_in(file.as_posix()[len(up.as_posix()) :])
        return bool(own and other and own != other)

    def neighbours(self) -> list[Path]:
        """The photos outside the folder, which a label file up there could mean as well."""
        found = []
        for entry in (entry for up in self._above for entry in _direct(up)):
            if not self.folder.is_relative_to(entry):
                deep = (
                    entry.name.lower() in IMAGE_FOLDERS
                    or entry.parent.name.lower() in IMAGE_FOLDERS
                )
                found += (find_files if deep else _direct)(entry) if entry.is_dir() else [entry]
        return [path for path in found if _kind(path) == "photo"]


def _expanded(entry: Path, names: frozenset[str]) -> list[Path]:
    return find_files(entry) if entry.name.lower() in names and entry.is_dir() else [entry]


def _kind(file: Path) -> str:
    folder, name = str(file).lower().rsplit(os.sep, 2)[-2:]
    suffix = name[name.rfind(".") :]
    if name.endswith(STAND_MASK):
        return "stand mask"
    if suffix in IMAGE_SUFFIXES:
        return "mask" if folder.startswith(MASK_FOLDERS) else "photo"
    return "labels" if suffix in LABEL_SUFFIXES and name not in PLAIN_LISTS else "other"
