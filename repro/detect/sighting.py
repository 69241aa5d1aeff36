"""What the labeller tells of each object that it is sure of. Nothing here needs torch."""

from typing import NamedTuple

import numpy as np

from gddne.runtime.labels.masks import Bitmap


class Match(NamedTuple):
    """Of a thing, to a class's nearest view."""

    likeness: float  # a cosine, or 0 if the class has no capture
    log_gains: np.ndarray  # of its mean red, green and blue over the view's
    is_turned: bool = False  # it lies on its side or its head


UNMATCHED = Match(0, np.zeros(3))


class Sighting(NamedTuple):
    """An outlined object in an image."""

    category: int
    image: np.ndarray
    mask: Bitmap
    score: float | None = None  # none if its label was given
    match: Match = UNMATCHED
