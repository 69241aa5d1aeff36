"""Comparing an outlined thing, patch by patch, with the captured views of a product.

A descriptor tells only what kind of thing it is. Here its parts must also lie where the product's
do, so a pillow does not pass for an egg box, nor half a box for a whole one.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch.nn.functional as F
from torch import Tensor

from gddne.repro.detect.features import Features
from gddne.repro.detect.sighting import UNMATCHED, Match
from gddne.runtime.images import HALF_LEVEL, bounds_above
from gddne.runtime.sources.cutouts import read_cutout, sampled

VIEWS = 60  # of a class
DARKEST = 15  # levels that are added to a colour, or noise would decide a dark one's gain
CAST_SIGMA = 1.0  # of the chroma that the place's light may add
UPRIGHT = np.radians(50)  # the most that a thing leans and still stands
CLEARLY_WORSE = 0.9  # of the best likeness


class _ClassViews(NamedTuple):
    """Each view comes twice, since its axis has two ends."""

    vectors: Tensor
    slopes: np.ndarray
    log_colours: np.ndarray


class Views:
    """Things are RGBA cut-outs. Each is laid along its long axis, so its angle has no say."""

    def __init__(
        self, features: Features, cutouts: Sequence[Sequence[Path]], anything: Sequence[np.ndarray]
    ) -> None:
        """`cutouts` go by class. What the arbitrary things in `anything` share is ignored."""
        self._features = features
        self._mean = features.patches(list(map(_along_axis, anything)))[0].mean(0)
        self._views = {n: self._of_class(files) for n, files in enumerate(cutouts) if files}

    def matches(self, things: Sequence[np.ndarray], categories: Sequence[int]) -> list[Match]:
        vectors = self._vectors(list(map(_along_axis, things))) if things else ()
        return list(map(self._match, things, vectors, categories))

    def _match(self, thing: np.ndarray, vector: Tensor, category: int) -> Match:
        if category not in self._views:
            return UNMATCHED
        views = self._views[category]
        cosines = (views.vectors.float() @ vector).clamp(min=0).numpy()
        is_upright = np.cos(views.slopes - _slope(thing)) > np.cos(UPRIGHT)
        is_turned = cosines[is_upright].max(initial=0) < CLEARLY_WORSE * cosines.max()
        # A class may come in several colours, which the features hardly tell apart.
        gains = _log_colour(thing) - views.log_colours
        nearest = np.argmax(cosines * np.exp(-((chroma(gains) / CAST_SIGMA) ** 2) / 2))
        return Match(float(cosines.max()), gains[nearest], bool(is_turned))

    def _of_class(self, files: Sequence[Path]) -> _ClassViews:
        things = list(map(read_cutout, sampled(files, VIEWS)))
        laid, slopes = list(map(_along_axis, things)), np.array(list(map(_slope, things)))
        vectors = self._vectors(laid + [cv2.rotate(each, cv2.ROTATE_180) for each in laid])
        colours = np.array(list(map(_log_colour, things)) * 2)
        return _ClassViews(vectors.half(), np.r_[slopes, slopes + np.pi], colours)

    def _vectors(self, things: Sequence[np.ndarray]) -> Tensor:
        patches, covered = self._features.patches(things)
        weighted = F.normalize(patches - self._mean, dim=2) * covered[..., None].sqrt()
        return F.normalize(weighted.flatten(1))


def chroma(log_gains: np.ndarray) -> np.ndarray:
    """How far gains in red, green and blue are from a mere change of exposure."""
    return np.linalg.norm(log_gains - log_gains.mean(-1, keepdims=True), axis=-1)


def _log_colour(thing: np.ndarray) -> np.ndarray:
    return np.log(np.add(cv2.mean(thing, (thing[..., 3] > HALF_LEVEL).view(np.uint8))[:3], DARKEST))


def _slope(thing: np.ndarray) -> float:
    """Of its long axis, in radians."""
    moments = cv2.moments((thing[..., 3] > HALF_LEVEL).view(np.uint8))
    return float(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2)


def _along_axis(thing: np.ndarray) -> np.ndarray:
    middle, side = (np.array(thing.shape[1::-1]) - 1) / 2, int(np.hypot(*thing.shape[:2])) + 2
    turn = cv2.getRotationMatrix2D(middle.tolist(), np.degrees(_slope(thing)), 1)
    turn[:, 2] += side / 2 - middle
    turned = cv2.warpAffine(thing, turn, (side, side), flags=cv2.INTER_CUBIC)
    x, y, width, height = bounds_above(cv2.extractChannel(turned, 3), HALF_LEVEL)
    return turned[y : y + height, x : x + width] if width else thing
