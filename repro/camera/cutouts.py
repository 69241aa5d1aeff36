"""Cutting the best objects out of a camera's frames, to be pasted like the captures' own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gddne.repro.capture.imaging import blurred
from gddne.repro.detect.sighting import Match, Sighting
from gddne.runtime.images import write_image

BEST = 0.6  # share of a class's objects; the others are often partly hidden
MOST_CUTOUTS = 100  # of a class
MARGIN, EDGE_SIGMA = 3, 0.7  # pixels


def write_cutouts(
    sightings: Sequence[tuple[Sighting, Match]], classes: Sequence[str], out: Path
) -> None:
    """One folder for each class that was seen, of the objects that are most like its views."""
    ranked = sorted(sightings, key=lambda pair: -pair[1].likeness)
    for category, name in enumerate(classes):
        own = [each for each, _ in ranked if each.category == category and _is_inside(each)]
        for number, each in enumerate(own[: min(int(BEST * len(own)), MOST_CUTOUTS)]):
            left, top, right, bottom = each.mask.bounds
            window = np.s_[top - MARGIN : bottom + MARGIN, left - MARGIN : right + MARGIN]
            alpha = each.mask.full(each.image.shape[1::-1])[window] * np.uint8(255)
            cutout = np.dstack([each.image[window], blurred(alpha, EDGE_SIGMA)])
            write_image(out / name / f"seen{number}.png", cutout)


def _is_inside(sighting: Sighting) -> bool:
    """An object at a frame's edge is not whole."""
    left, top, *far = sighting.mask.bounds
    return min(left, top, *np.subtract(sighting.image.shape[1::-1], far)) >= MARGIN
