"""The bookkeeping that all layouts share, so that a layout only has to choose places."""

from collections.abc import Iterable

import cv2
import numpy as np

from gddne.runtime.labels.masks import Bitmap, overlap
from gddne.runtime.scenes.background_objects import BackgroundObject, hide
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite

LEAST_PIXELS = 4  # of a sprite that must show
TRIES = 24  # random places for each sprite, before it is left out


class Occupancy:
    """A scene that fills from front to back, so that what shows of each sprite is final at once."""

    def __init__(self, behind: list[BackgroundObject], style: Style) -> None:
        self.placements: list[Placement] = []
        self._behind, self._style = behind, style
        self._taken = np.zeros(style.size[::-1], np.uint8)

    def uncovered(self, points: np.ndarray) -> np.ndarray:
        """Those of (N, 2) x and y where nothing lies yet."""
        xs, ys = points.astype(int).clip(0, np.subtract(self._style.size, 1)).T
        return points[self._taken[ys, xs] == 0]

    def place(self, warped: WarpedSprite, at: Iterable[tuple[int, int]]) -> None:
        """Put a sprite's corner at the first (x, y) that the style's bounds allow, if any does."""
        style, taken, mask, area = self._style, self._taken, warped.solid.pixels, warped.solid.area
        for x, y in at if area >= LEAST_PIXELS else ():
            there, own = overlap(x, y, mask.shape, taken.shape)
            inside = mask[own]
            framed = area if inside.shape == mask.shape else cv2.countNonZero(inside)
            if framed < (1 - style.truncation) * area:
                continue
            corner = there[1].start, there[0].start
            showing = Bitmap(cv2.subtract(inside, taken[there]), *corner)
            least = max(LEAST_PIXELS, (1 - style.occlusion) * framed)
            if showing.area >= least and hide(self._behind, showing):
                cv2.bitwise_or(taken[there], inside, taken[there])
                whole = Bitmap(inside, *corner)
                self.placements.append(Placement(warped, x, y, area, whole, showing))
                return
