"""One folder of crops for each class, as classifiers read them: crops/<split>/<class>/."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.images import encode_image
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.labels.masks import overlap
from gddne.runtime.labels.writer import File

LEAST_SIDE = 10  # Ultralytics takes a smaller image for a damaged one
QUALITY = 95
NOT_IN_A_FOLDER_NAME = re.compile(r'[%/\\:*?"<>|]|^\.|\.$')


def folder_names(classes: Sequence[str]) -> list[str]:
    """What some file system forbids is written as in a URL."""
    names = [NOT_IN_A_FOLDER_NAME.sub(lambda at: f"%{ord(at[0]):X}", name) for name in classes]
    folded = [name.casefold() for name in names]
    if twins := [name for name, key in zip(classes, folded) if folded.count(key) > 1]:
        cause = f"the classes {twins[0]} and {twins[1]} would share a folder on most disks"
        raise GddneError("--format crops", cause, "Rename one of them.")
    return names


def crops(
    image: ImageLabels, split: str, pixels: np.ndarray, folders: Sequence[str]
) -> Iterator[File]:
    """A crop is left out if it shows more of some other class than of its own object."""
    regions = [label.region() for label in image.labels]
    shown = np.full(pixels.shape[:2], len(folders), np.int32)
    for label, region in zip(image.labels, regions):
        there, own = overlap(region.x, region.y, region.pixels.shape, shown.shape)
        np.copyto(shown[there], label.category, where=region.pixels[own] > 0)
    for number, (label, region) in enumerate(zip(image.labels, regions), 1):
        left, top, right, bottom = map(round, label.xyxy)
        if label.crowd or min(right - left, bottom - top) < LEAST_SIDE:
            continue
        areas = np.bincount(shown[top:bottom, left:right].ravel(), minlength=len(folders) + 1)
        areas[[label.category, -1]] = 0
        if areas.max() < region.area:
            jpeg = encode_image(pixels[top:bottom, left:right], ".jpg", QUALITY)
            name = f"{folders[label.category]}/{image.stem}_{number}.jpg"
            yield File(f"crops/{split}/{name}", jpeg)
