"""Sprites at random places, from front to back, so that what shows of each is final at once."""

import random
from collections.abc import Iterable

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL
from gddne.runtime.labels.masks import Bitmap, overlap
from gddne.runtime.scenes.background_objects import BackgroundObject, hide
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite

TRIES = 24  # random places for each sprite, before it is left out
LEAST_PIXELS = 4  # of a sprite that must show


def scatter(
    sprites: Iterable[WarpedSprite],
    spots: np.ndarray | None,
    behind: list[BackgroundObject],
    style: Style,
    rng: random.Random,
) -> list[Placement]:
    """Place each sprite behind the earlier ones, or leave it out if the style's bounds forbid it.

    Sprites stand on `spots`, if there are any, and hide little of the objects `behind` them.
    """
    taken, placements = np.zeros(style.size[::-1], np.uint8), []
    for warped in sprites:
        mask = cv2.threshold(warped.alpha, HALF_LEVEL, 1, cv2.THRESH_BINARY)[1]
        area, bounds = cv2.countNonZero(mask), Bitmap(mask, 0, 0).bounds
        for _ in range(TRIES if area >= LEAST_PIXELS else 0):
            x, y = _position(bounds, spots, style, rng)
            there, own = overlap(x, y, mask.shape, taken.shape)
            inside = mask[own]
            framed = area if inside.shape == mask.shape else cv2.countNonZero(inside)
            if framed < (1 - style.truncation) * area:
                continue
            corner = there[1].start, there[0].start
            showing = Bitmap(cv2.subtract(inside, taken[there]), *corner)
            least = max(LEAST_PIXELS, (1 - style.occlusion) * framed)
            if showing.area >= least and hide(behind, showing):
                cv2.bitwise_or(taken[there], inside, taken[there])
                placements.append(Placement(warped, x, y, area, Bitmap(inside, *corner), showing))
                break
    return placements


def _position(
    bounds: tuple[int, int, int, int], spots: np.ndarray | None, style: Style, rng: random.Random
) -> tuple[int, int]:
    left, top, right, bottom = bounds
    if spots is not None:
        x, y = spots[rng.randrange(len(spots))].tolist()
        return x - (left + right) // 2, y - bottom + 1

    def along(start: int, end: int, side: int) -> int:
        spare = int(style.truncation * (end - start))
        return round(-start - spare + rng.random() * (side - (end - start) + 2 * spare))

    return along(left, right, style.size[0]), along(top, bottom, style.size[1])
