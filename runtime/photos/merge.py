"""Checking a photo's labels, merging those of several files, and refusing files that disagree."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gddne.runtime.classes import loose_name
from gddne.runtime.errors import GddneError
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import MAX_OVERHANG
from gddne.runtime.photos.photo import same_aspect

BOX_TOLERANCE = 2  # pixels between two exports of one box: tools round, and count from 0 or from 1


class LabelRecord(NamedTuple):
    """One file's labels of a photo."""

    file: Path
    annotation: ImageLabels
    lists_classes: bool  # if so, it says nothing of any other class


def check_on_photo(record: LabelRecord, photo: Path, actual: tuple[int, int] | None) -> LabelRecord:
    """Refuse labels that do not lie on the photo, whose size is `actual`, and drop empty boxes.

    The photo may have been resized since it was labelled, but not turned by EXIF.
    """
    annotation = record.annotation
    if not (size := annotation.size_wh or actual):  # the photo is reported when it is decoded
        return record
    width, height = size
    if actual and width > 1 and not same_aspect(size, actual):
        cause = f"it has {photo.name} as {width} x {height}, but upright it is "
        remedy = "Label the photos as they are shown, with EXIF applied."
        raise GddneError(record.file, cause + "{} x {}".format(*actual), remedy)
    for label in annotation.labels:
        left, top, right, bottom = label.xyxy
        across = -MAX_OVERHANG * width < left < width and 0 < right < (1 + MAX_OVERHANG) * width
        down = -MAX_OVERHANG * height < top < height and 0 < bottom < (1 + MAX_OVERHANG) * height
        if not (across and down and (not label.mask or label.mask.fits(size))):
            cause = f"a label of {annotation.classes[label.category]} does not lie on {photo.name}"
            raise GddneError(record.file, cause, "Mend it. YOLO's numbers run from 0 to 1.")
    if annotation.size_wh and all(map(_has_area, annotation.labels)):
        return record
    labels = tuple(filter(_has_area, annotation.labels))
    return record._replace(annotation=replace(annotation, size_wh=size, labels=labels))


def _has_area(label: Label) -> bool:
    """A stray click in an editor leaves a box with none."""
    left, top, right, bottom = label.xyxy
    return left < right and top < bottom


def merged(records: Sequence[LabelRecord], photo: Path, size_wh: tuple[int, int]) -> ImageLabels:
    """Each class's labels, from the file that says most about them."""
    tables = [_by_class(record.annotation, size_wh) for record in records]
    names = {loose_name(name): name for a in reversed(records) for name in a.annotation.classes}
    labels: list[Label] = []
    for category, name in enumerate(names):
        versions = [
            (record.file, table.get(name, []))
            for record, table in zip(records, tables)
            if name in table or not record.lists_classes
        ]
        best_file, best = max(versions, key=lambda version: _detail(version[1]))
        for file, other in versions:
            if not (_all_among(best, other) and _all_among(other, best)):
                cause = f"it and {best_file} label {names[name]} in {photo.name} differently"
                raise GddneError(file, cause, "Move one of them away.")
        labels += (replace(label, category=category) for label in best)
    return ImageLabels(photo.name, size_wh, tuple(labels), tuple(names.values()))


def _by_class(annotation: ImageLabels, size_wh: tuple[int, int]) -> dict[str, list[Label]]:
    names = list(map(loose_name, annotation.classes))
    table: dict[str, list[Label]] = {name: [] for name in names}
    is_resized = annotation.size_wh != size_wh
    for label in annotation.labels_at(size_wh) if is_resized else annotation.labels:
        table[names[label.category]].append(label)
    return table


def _detail(labels: list[Label]) -> tuple[int, ...]:
    masks, crowds = sum(bool(each.mask) for each in labels), sum(each.crowd for each in labels)
    return len(labels), masks, crowds


def _all_among(some: list[Label], others: list[Label]) -> bool:
    """Crowds and difficult objects may be missing: some formats have no place for them."""
    boxes = np.reshape([label.xyxy for label in others], (-1, 4))
    gaps = (abs(boxes - each.xyxy).max(1) for each in some if not (each.crowd or each.difficult))
    return some is others or all((gap <= BOX_TOLERANCE).any() for gap in gaps)
