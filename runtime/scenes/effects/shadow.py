"""The shadow that a placed sprite casts on what lies behind it."""

import random

import cv2
import numpy as np

from gddne.runtime.labels.masks import overlap
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import grey_to_rgb

SHADOW_CELLS, SHADOW_PAD = 12, 3  # the coarse grid on which an outline is softened, and its margin


def cast_shadow(
    placement: Placement, lean: float, rng: random.Random
) -> tuple[np.ndarray, int, int] | None:
    """The share of light lost around a sprite, with its x and y in the scene.

    It is the captured shadow if there is one, or else the outline, softened and shifted.
    """
    warped = placement.warped
    height, width = warped.alpha.shape
    if warped.sprite.shadow is not None:
        darkness, strength = warped.sprite.shadow, rng.uniform(0.7, 1.5)
        warp = placement.frame_warp(darkness.shape)
    else:
        darkness = cv2.resize(warped.alpha, (SHADOW_CELLS, SHADOW_CELLS))
        darkness = cv2.copyMakeBorder(darkness, *[SHADOW_PAD] * 4, cv2.BORDER_CONSTANT, value=0)
        darkness, strength = cv2.GaussianBlur(darkness, (3, 3), 0), rng.uniform(0.2, 0.6)
        across, down = width / SHADOW_CELLS, height / SHADOW_CELLS * rng.uniform(0.5, 0.9)
        x = placement.x + (0.5 - SHADOW_PAD) * across + 0.12 * lean * width
        y = placement.y + 1.06 * height - (SHADOW_CELLS + SHADOW_PAD - 0.5) * down
        warp = np.array([[across, 0, x], [0, down, y]])
    left, top, wide, tall = cv2.boundingRect(cv2.threshold(darkness, 5, 1, cv2.THRESH_BINARY)[1])
    if not wide:
        return None
    corners = [[left - 1, left + wide] * 2, [top - 1] * 2 + [top + tall] * 2, [1] * 4]
    xs, ys = (warp @ corners).tolist()
    x, y = int(min(xs)), int(min(ys))
    warp[:, 2] -= x, y
    size = int(max(xs)) - x + 1, int(max(ys)) - y + 1
    return cv2.warpAffine(cv2.convertScaleAbs(darkness, alpha=strength), warp, size), x, y


def darken(scene: np.ndarray, darkness: np.ndarray, x: int, y: int) -> None:
    there, own = overlap(x, y, darkness.shape, scene.shape)
    if (behind := scene[there]).size:
        cv2.multiply(behind, grey_to_rgb(cv2.bitwise_not(darkness[own])), behind, 1 / 255)
