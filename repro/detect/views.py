"""Comparing an outlined thing, patch by patch, with the captured views of a product.

A descriptor tells only what kind of thing it is. Here its parts must also lie where the product's
do, so a pillow does not pass for an egg box, nor half a box for a whole one.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch.nn.functional as F
from torch import Tensor

from gddne.repro.detect.features import Features
from gddne.runtime.images import HALF_LEVEL, bounds_above
from gddne.runtime.sources.cutouts import read_cutout, sampled

VIEWS = 60  # of a class


class Views:
    """Things are RGBA cut-outs. Each is laid along its long axis, so its angle has no say."""

    def __init__(
        self, features: Features, cutouts: Sequence[Sequence[Path]], anything: Sequence[np.ndarray]
    ) -> None:
        """`cutouts` go by class. What the arbitrary things in `anything` share is ignored."""
        self._features = features
        self._mean = features.patches(list(map(_along_axis, anything)))[0].mean(0)
        self._views = [self._of_class(files) for files in cutouts]

    def likeness(self, things: Sequence[np.ndarray], category: int) -> np.ndarray:
        """Each thing's cosine to the class's nearest view, or 0 if the class has no capture."""
        views = self._views[category]
        if views is None or not things:
            return np.zeros(len(things))
        cosines = self._vectors(list(map(_along_axis, things))) @ views.float().T
        return cosines.amax(1).clamp(min=0).numpy()

    def _of_class(self, files: Sequence[Path]) -> Tensor | None:
        if not files:
            return None
        laid = [_along_axis(read_cutout(path)) for path in sampled(files, VIEWS)]
        return self._vectors(laid + [cv2.rotate(each, cv2.ROTATE_180) for each in laid]).half()

    def _vectors(self, things: Sequence[np.ndarray]) -> Tensor:
        patches, covered = self._features.patches(things)
        weighted = F.normalize(patches - self._mean, dim=2) * covered[..., None].sqrt()
        return F.normalize(weighted.flatten(1))


def _along_axis(thing: np.ndarray) -> np.ndarray:
    moments = cv2.moments((thing[..., 3] > HALF_LEVEL).view(np.uint8))
    slope = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    middle, side = (np.array(thing.shape[1::-1]) - 1) / 2, int(np.hypot(*thing.shape[:2])) + 2
    turn = cv2.getRotationMatrix2D(middle.tolist(), np.degrees(slope), 1)
    turn[:, 2] += side / 2 - middle
    turned = cv2.warpAffine(thing, turn, (side, side), flags=cv2.INTER_CUBIC)
    x, y, width, height = bounds_above(cv2.extractChannel(turned, 3), HALF_LEVEL)
    return turned[y : y + height, x : x + width] if width else thing
