"""Putting together what several files say of one photo, and refusing those that disagree."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gddne.runtime.classes import loose_name
from gddne.runtime.errors import GddneError
from gddne.runtime.labels.label import ImageLabels, Label

BOX_TOLERANCE = (
    2  # by which two exports of one box may differ: tools round, and count from 0 or from 1
)


class LabelRecord(NamedTuple):
    """One file's labels of a photo."""

    file: Path
    annotation: ImageLabels
    lists_classes: bool  # if so, it says nothing of any other class


def check_on_photo(record: LabelRecord, photo: Path, actual: tuple[int, int] | None) -> LabelRecord:
    """Labels in pixels fit a resized photo, but not one that EXIF has turned since."""
    annotation = record.annotation
    if not annotation.size_wh:
        if not actual:  # the photo cannot be read, and whoever decodes it will name it
            return record
        annotation = replace(annotation, size_wh=actual)
    width, height = annotation.size_wh or (1, 1)
    if actual and width > 1 and abs(width * actual[1] / (height * actual[0]) - 1) > 0.02:
        cause = f"it has {photo.name} as {width} x {height}, but upright it is "
        remedy = "Label the photos as they are shown, with EXIF applied."
        raise GddneError(record.file, cause + "{} x {}".format(*actual), remedy)
    for label in annotation.labels:
        left, top, right, bottom = label.xyxy
        across = -width / 2 < left < width and 0 < right < 1.5 * width
        down = -height / 2 < top < height and 0 < bottom < 1.5 * height
        if not (across and down and (not label.mask or label.mask.fits((width, height)))):
            cause = f"a label of {annotation.classes[label.category]} does not lie on {photo.name}"
            raise GddneError(record.file, cause, "Mend it. YOLO's numbers run from 0 to 1.")
    if not all(map(_has_area, annotation.labels)):
        annotation = replace(annotation, labels=tuple(filter(_has_area, annotation.labels)))
    return record._replace(annotation=annotation)


def _has_area(label: Label) -> bool:
    """A stray click in an editor leaves a box with none."""
    left, top, right, bottom = label.xyxy
    return left < right and top < bottom


def merged(records: Sequence[LabelRecord], photo: Path, size_wh: tuple[int, int]) -> ImageLabels:
    """Each class's labels, from the file that says most about them."""
    tables = [_by_class(record.annotation, size_wh) for record in records]
    names = {loose_name(name): name for a in reversed(records) for name in a.annotation.classes}
    labels: list[Label] = []
    for category, key in enumerate(names):
        said = [
            (record.file, table.get(key, []))
            for record, table in zip(records, tables)
            if key in table or not record.lists_classes
        ]
        first, best = max(said, key=lambda each: _detail(each[1]))
        for file, other in said:
            if not (_all_among(best, other) and _all_among(other, best)):
                cause = f"it and {first} label {names[key]} in {photo.name} differently"
                raise GddneError(file, cause, "Move one of them away.")
        labels += (replace(label, category=category) for label in best)
    return ImageLabels(photo.name, size_wh, tuple(labels), tuple(names.values()))


def _by_class(annotation: ImageLabels, size_wh: tuple[int, int]) -> dict[str, list[Label]]:
    keys, (width, height) = list(map(loose_name, annotation.classes)), annotation.size_wh or size_wh
    table: dict[str, list[Label]] = {key: [] for key in keys}
    scale = size_wh[0] / width, size_wh[1] / height
    for label in annotation.labels:
        table[keys[label.category]].append(label if scale == (1, 1) else label.moved(scale))
    return table


def _detail(labels: list[Label]) -> tuple[int, ...]:
    masks, crowds = sum(bool(each.mask) for each in labels), sum(each.crowd for each in labels)
    return len(labels), masks, crowds


def _all_among(some: list[Label], others: list[Label]) -> bool:
    """Crowds and difficult objects may be missing: some formats have no place for them."""
    boxes = np.reshape([label.xyxy for label in others], (-1, 4))
    firm = (label for label in some if not (label.crowd or label.difficult))
    return some is others or all(
        (abs(boxes - each.xyxy).max(1) <= BOX_TOLERANCE).any() for each in firm
    )
