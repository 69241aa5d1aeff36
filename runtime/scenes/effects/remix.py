"""New backgrounds from a few photos: denser, darker and of more colours than any one room."""

import random
from collections.abc import Callable
from itertools import pairwise, product

import cv2
import numpy as np

from gddne.runtime.scenes.effects.camera import apply_gamma
from gddne.runtime.transform import Transform, colour_matrix

PIVOT = 140  # the grey level that a rise in contrast leaves alone


def remix(
    photo: Callable[[], np.ndarray], size_wh: tuple[int, int], rng: random.Random
) -> np.ndarray:
    """Four of what `photo` returns, each shrunk, turned and recoloured."""
    scene = np.empty((*size_wh[::-1], 3), np.uint8)
    columns, rows = (pairwise((0, round(side * rng.uniform(0.35, 0.65)), side)) for side in size_wh)
    for (left, right), (top, bottom) in product(columns, rows):
        scene[top:bottom, left:right] = _recoloured(
            _turned(photo(), right - left, bottom - top, rng), rng
        )
    return scene


def _turned(photo: np.ndarray, width: int, height: int, rng: random.Random) -> np.ndarray:
    x, y = (side * rng.uniform(0.4, 0.6) for side in photo.shape[1::-1])
    angle = rng.uniform(-180, 180) if rng.random() < 0.7 else 0
    warp = cv2.getRotationMatrix2D((x, y), angle, rng.uniform(0.45, 0.7))
    warp[:, 2] += width / 2 - x, height / 2 - y
    tile = cv2.warpAffine(photo, warp, (width, height), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT)
    # If backgrounds were sharper than the pasted sprites, a detector would look for what is soft.
    return cv2.GaussianBlur(tile, (3, 3), rng.uniform(0.5, 0.8), tile)


def _recoloured(tile: np.ndarray, rng: random.Random) -> np.ndarray:
    if rng.random() < 0.75:
        colours = colour_matrix(Transform(log_saturation=rng.uniform(0, 1.1)))
        colours = colours[rng.sample(range(3), 3)] if rng.random() < 0.6 else colours
        steeper, gain = 2 ** rng.random(), 2 ** rng.uniform(-1, 0.2)
        offset = np.full((3, 1), PIVOT * (1 - steeper))
        tile = cv2.transform(tile, gain * np.hstack([steeper * colours, offset]))
    if rng.random() < 0.6:
        apply_gamma(tile, rng.uniform(1, 2.2))
    return tile
