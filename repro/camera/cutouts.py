"""Cutting the best objects out of a camera's frames, to be pasted like the captures' own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gddne.repro.capture.imaging import blurred
from gddne.repro.detect.sighting import Sighting
from gddne.runtime.images import write_image

# A cut-out is pasted hundreds of times. So only this share of a class's objects are sure enough,
# and this share of those are like its views; the others are often partly hidden.
SUREST, MOST_ALIKE = 0.7, 0.8
LEAST_LIKENESS = 0.5  # of the best one's; a worse outline is a fragment, or has what hides it
MOST_CUTOUTS = 100  # of a class
MARGIN, EDGE_SIGMA = 3, 0.7  # pixels


def write_cutouts(sightings: Sequence[Sighting], classes: Sequence[str], out: Path) -> None:
    """One folder for each class that was seen and has a capture, which tells what is whole."""
    matched = (each for each in sightings if each.match.likeness)
    ranked = sorted(matched, key=lambda each: -(each.score or 1))
    for category, name in enumerate(classes):
        own = [each for each in ranked if each.category == category and _is_inside(each)]
        own = sorted(own[: round(SUREST * len(own))], key=lambda each: -each.match.likeness)
        own = own[: min(int(MOST_ALIKE * len(own)), MOST_CUTOUTS)]
        whole = [x for x in own if x.match.likeness >= LEAST_LIKENESS * own[0].match.likeness]
        for number, each in enumerate(whole):
            left, top, right, bottom = each.mask.bounds
            window = np.s_[top - MARGIN : bottom + MARGIN, left - MARGIN : right + MARGIN]
            alpha = each.mask.full(each.image.shape[1::-1])[window] * np.uint8(255)
            cutout = np.dstack([each.image[window], blurred(alpha, EDGE_SIGMA)])
            write_image(out / name / f"seen{number}.png", cutout)


def _is_inside(sighting: Sighting) -> bool:
    """An object at a frame's edge is not whole."""
    left, top, *far = sighting.mask.bounds
    return min(left, top, *np.subtract(sighting.image.shape[1::-1], far)) >= MARGIN
