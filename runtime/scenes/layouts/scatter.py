"""The layout that puts sprites at random places."""

import random
from collections.abc import Iterable

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.layouts.occupancy import Occupancy
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite

TRIES = 24  # random places for each sprite, before it is left out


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
    scene = Occupancy(behind, style)
    for warped in sprites:
        mask = cv2.threshold(warped.alpha, HALF_LEVEL, 1, cv2.THRESH_BINARY)[1]
        bounds = Bitmap(mask, 0, 0).bounds
        scene.place(warped, mask, (_position(bounds, spots, style, rng) for _ in range(TRIES)))
    return scene.placements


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
