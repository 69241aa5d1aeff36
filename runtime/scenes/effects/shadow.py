"""The shadow that a placed sprite casts on what lies behind it."""

import random

import cv2
import numpy as np

from gddne.runtime.images import bounds_above
from gddne.runtime.scenes.placement import Placement

SHADOW_CELLS, SHADOW_PAD = 12, 3  # the coarse grid on which an outline is softened, and its margin
CAPTURED_STRENGTH, MADE_STRENGTH = (0.7, 1.5), (0.2, 0.6)  # ranges of a factor on the darkness
# A made shadow's height, the place of its foot and its largest shift sideways, over the sprite's.
MADE_HEIGHT, MADE_FOOT, MADE_LEAN = (0.5, 0.9), 1.06, 0.12
FAINTEST = 5  # of 255: a fainter shadow is not drawn


def cast_shadow(
    placement: Placement, lean: float, rng: random.Random
) -> tuple[np.ndarray, int, int] | None:
    """The darkness around a sprite, 255 where no light is left, and its x and y in the scene.

    It is the captured shadow if there is one, or else the outline, softened and shifted.
    `lean`, from -1 to 1, is the side to which the scene's light casts it.
    """
    warped = placement.warped
    height, width = warped.alpha.shape
    if warped.sprite.shadow is not None:
        darkness, strength = warped.sprite.shadow, rng.uniform(*CAPTURED_STRENGTH)
        warp = placement.frame_warp(darkness.shape)
    else:
        darkness = cv2.resize(warped.alpha, (SHADOW_CELLS, SHADOW_CELLS))
        darkness = cv2.copyMakeBorder(darkness, *[SHADOW_PAD] * 4, cv2.BORDER_CONSTANT, value=0)
        darkness, strength = cv2.GaussianBlur(darkness, (3, 3), 0), rng.uniform(*MADE_STRENGTH)
        across, down = width / SHADOW_CELLS, height / SHADOW_CELLS * rng.uniform(*MADE_HEIGHT)
        x = placement.x + (0.5 - SHADOW_PAD) * across + MADE_LEAN * lean * width
        y = placement.y + MADE_FOOT * height - (SHADOW_CELLS + SHADOW_PAD - 0.5) * down
        warp = np.array([[across, 0, x], [0, down, y]])
    left, top, wide, tall = bounds_above(darkness, FAINTEST)
    if not wide:
        return None
    corners = [[left - 1, left + wide] * 2, [top - 1] * 2 + [top + tall] * 2, [1] * 4]
    xs, ys = (warp @ corners).tolist()
    x, y = int(min(xs)), int(min(ys))
    warp[:, 2] -= x, y
    size = int(max(xs)) - x + 1, int(max(ys)) - y + 1
    return cv2.warpAffine(cv2.convertScaleAbs(darkness, alpha=strength), warp, size), x, y
