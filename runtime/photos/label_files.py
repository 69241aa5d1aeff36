"""Reading the label files around some photos, and giving each photo its records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_start
from gddne.runtime.images import IMAGE_SUFFIXES
from gddne.runtime.labels import coco, labelme, paper, voc, yolo
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.photos.class_lists import class_list_for
from gddne.runtime.photos.matching import Match, PhotoIndex, loose_stem
from gddne.runtime.photos.merge import LabelRecord
from gddne.runtime.photos.surroundings import Surroundings

# How Label Studio, VIA, Create ML, CVAT, TensorFlow's CSV and Keras's text spell a label.
OTHER_FORMATS = re.compile(
    r'"(from_name|rectanglelabels|polygonlabels|shape_attributes|bbox|box2d|segments_info)"\s*:'
    r'|"label".{0,99}"coordinates"|<(box|polygon|mask|ellipse) label=|\bx_?min\W+y_?min\b'
    r"|\bbbox_x\b|\bregion_shape_attributes\b|\.\w+[ ,](\d+,){4}\w",
    re.DOTALL | re.IGNORECASE,
)
FILE_NAME = re.compile(
    rf"""(?<![^"'/\\<>=,;\t\n])[^"'/\\<>=,;\t\n]+?({"|".join(map(re.escape, IMAGE_SUFFIXES))})""",
    re.IGNORECASE,
)
REMEDY = "Export them as COCO, YOLO, Pascal VOC or labelme, in its place."


class LabelFiles:
    """The `records` of each photo. Labels that cannot be given to one photo are refused."""

    def __init__(self, around: Surroundings, default_names: Sequence[str] | None) -> None:
        """YOLO's numbers mean `default_names` if no list lies with them."""
        self.records: dict[Path, list[LabelRecord]] = defaultdict(list)
        self.numberings: dict[str, None] = {}  # what was taken for YOLO's class 0, in words
        self._around, self._default_names = around, default_names
        self._photos, self._inside = set(around.photos), set(around.inside)
        self._doubts: dict[Path, Path] = {}  # for a photo, a file that may or may not label it
        self._unused: list[Path] = []  # files from which no label was read
        self._stray: list[Path] = []  # in a format that is read, but of no photo here
        outside = _that_matter(around.outside, around.photos)
        if not (around.inside or outside):
            return
        self._index = PhotoIndex(around.photos + (around.neighbours() if outside else []))
        for files in (*_by_folder_and_suffix(around.inside), *outside):
            if (suffix := files[0].suffix.lower()) == ".txt":
                self._read_yolo(files)
            else:
                self._read_others(files, suffix)
        self._refuse_what_would_be_lost()

    def _add(self, record: LabelRecord, match: Match | None) -> None:
        if match and match.photo in self._photos:
            if match.is_sure:
                self.records[match.photo].append(record)
            else:
                self._doubts.setdefault(match.photo, record.file)

    def _read_yolo(self, files: list[Path]) -> None:
        matches = dict(zip(files, self._index.of_files(files)))
        own = [file for file, match in matches.items() if match and match.photo in self._photos]
        for file in (file for file, match in matches.items() if not match):
            (self._stray if yolo.SIGNATURE.search(read_start(file)) else self._unused).append(file)
        if not own:
            return
        listed = class_list_for(own[0].parent, self._around.highest)
        names = listed.names if listed else tuple(self._default_names or ())
        for file, annotation in zip(own, yolo.read_yolo(own, names, listed and listed.task)):
            if annotation:
                self._add(LabelRecord(file, annotation, True), matches[file])
        if names:
            source = listed.file if listed else "the dataset"
            self.numberings[f"YOLO's class 0 is {names[0]}, as in {source}"] = None

    def _read_others(self, files: list[Path], suffix: str) -> None:
        single = []
        for file in files:
            start = read_start(file)
            if (voc if suffix == ".xml" else labelme).SIGNATURE.search(start):
                single.append(file)
            elif suffix == ".json" and start.lstrip()[:1] != "[" and coco.SIGNATURE.search(start):
                self._add_list(file, coco.read_coco(file), lists_classes=True)
            elif suffix in (".csv", ".tsv") and paper.SIGNATURE.search(start):
                self._add_list(file, paper.read_paper(file), lists_classes=False)
            else:
                self._unused.append(file)
        for file, match in zip(single, self._index.of_files(single) if single else ()):
            if not match:
                self._stray.append(file)
            elif match.photo in self._photos:
                annotation = voc.read_voc(file) if suffix == ".xml" else labelme.read_labelme(file)
                self._add(LabelRecord(file, annotation, False), match)

    def _add_list(self, file: Path, images: list[ImageLabels], lists_classes: bool) -> None:
        matches = self._index.of_entries(file, [image.file_name for image in images])
        for image, match in zip(images, matches):
            self._add(LabelRecord(file, image, lists_classes), match)
        if not any(matches):
            (self._stray if images else self._unused).append(file)

    def _refuse_what_would_be_lost(self) -> None:
        """Ignoring a label would teach its object as background."""
        for photo, file in self._doubts.items():
            if photo not in self.records:
                cause = f"it has labels that may or may not be those of {photo}"
                remedy = "If they are, give them its name and folder. If not, move them away."
                raise GddneError(file, cause, remedy)
        for file in () if self.records else self._stray:
            if file in self._inside:
                cause = f"it holds labels, but of no photo in {self._around.folder}"
                raise GddneError(file, cause, "Give the photos the names that it uses, or move it.")
        unlabelled = [photo for photo in self._around.photos if photo not in self.records]
        stems = {loose_stem(photo.name) for photo in unlabelled} if self._unused else set()
        for file in self._unused if unlabelled else ():
            start = read_start(file)
            if not start and file.suffix.lower() in (".json", ".xml") and file in self._inside:
                raise GddneError(file, "it is empty", "Export the labels again, or remove it.")
            if OTHER_FORMATS.search(start) and (
                loose_stem(file.stem) in stems or _names_any(file, unlabelled)
            ):
                cause = "it holds labels in a format that gddne does not read"
                raise GddneError(file, cause, REMEDY)


def _by_folder_and_suffix(files: list[Path]) -> list[list[Path]]:
    groups = defaultdict(list)
    for file in files:
        groups[str(file)[: -len(file.name)], file.suffix.lower()].append(file)
    return list(groups.values())


def _that_matter(outside: list[Path], photos: list[Path]) -> list[list[Path]]:
    """Those files outside the photos' folder that look like their labels. Most will not."""
    stems, groups = cache(lambda: {loose_stem(photo.name) for photo in photos}), []
    for files in _by_folder_and_suffix(outside):
        starts = (read_start(file) for file in files if loose_stem(file.stem) in stems())
        single = yolo.SIGNATURE, voc.SIGNATURE, labelme.SIGNATURE, OTHER_FORMATS
        if any(not start.strip() or any(s.search(start) for s in single) for start in starts):
            groups.append(files)
            continue
        for file in files:
            start, lists = read_start(file), (coco.SIGNATURE, paper.SIGNATURE, OTHER_FORMATS)
            if any(pattern.search(start) for pattern in lists) and _names_any(file, photos):
                groups.append([file])
    return groups


def _names_any(file: Path, photos: Iterable[Path]) -> bool:
    """Whether the text has one of the photos' names, as it is or escaped as in JSON."""
    text = read_start(file, whole=True)
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    wanted = {loose_stem(photo.name) for photo in photos}
    return any(loose_stem(match[0].strip()) in wanted for match in FILE_NAME.finditer(text))
