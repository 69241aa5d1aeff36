"""Cutting the surest objects out of a camera's frames, to be pasted like the captures' own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gddne.repro.capture.imaging import blurred
from gddne.runtime.images import read_image, write_image
from gddne.runtime.labels.label import ImageLabels, Label

SUREST = 0.6  # share of a class's objects; the others are often partly hidden
MOST_CUTOUTS = 100  # of a class
MARGIN, EDGE_SIGMA = 3, 0.7  # pixels


def write_cutouts(frames: Path, annotations: Sequence[ImageLabels], out: Path) -> None:
    """One folder for each class that was seen. An object at a frame's edge is not whole."""
    found = [(x, each) for each in annotations for x in each.labels if _is_inside(x, each)]
    found.sort(key=lambda pair: -(pair[0].score or 0))
    for category, name in enumerate(annotations[0].classes):
        own = [pair for pair in found if pair[0].category == category]
        for number, (label, each) in enumerate(own[: min(int(SUREST * len(own)), MOST_CUTOUTS)]):
            image = read_image(frames / each.file_name)
            mask = label.full_mask((image.shape[1], image.shape[0])) * np.uint8(255)
            left, top, right, bottom = map(round, label.xyxy)
            window = np.s_[top - MARGIN : bottom + MARGIN, left - MARGIN : right + MARGIN]
            cutout = np.dstack([image[window], blurred(mask[window], EDGE_SIGMA)])
            write_image(out / name / f"seen{number}.png", cutout)


def _is_inside(label: Label, annotation: ImageLabels) -> bool:
    to_far_edges = np.subtract(annotation.size_wh or (0, 0), label.xyxy[2:])
    return min(*label.xyxy[:2], *to_far_edges) >= MARGIN
