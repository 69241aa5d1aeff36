"""New backgrounds from a few photos: denser, darker and of more colours than any one room."""

import random
from collections.abc import Iterator
from itertools import pairwise, product

import cv2
import numpy as np

from gddne.runtime.scenes.effects.camera import apply_gamma
from gddne.runtime.transform import Transform, colour_matrix

SEAM = 0.35, 0.65  # where the tiles meet, as a share of the scene's side
CENTRE, ZOOM = (0.4, 0.6), (0.45, 0.7)  # of a tile in its photo, and of the photo in its tile
# If backgrounds were sharper than the pasted sprites, a detector would look for what is soft.
BLUR_SIGMA = 0.5, 0.8
ROTATE_CHANCE, RECOLOUR_CHANCE, SWAP_CHANNELS_CHANCE, TILE_GAMMA_CHANCE = 0.7, 0.75, 0.6, 0.6
LOG_SATURATION, EXPOSURE_STOPS, GAMMA = (0, 1.1), (-1, 0.2), (1, 2.2)
PIVOT = 140  # the grey level that a rise in contrast leaves alone


def remix(photos: Iterator[np.ndarray], size_wh: tuple[int, int], rng: random.Random) -> np.ndarray:
    """The next four `photos` as tiles, each shrunk, rotated and recoloured."""
    scene = np.empty((*size_wh[::-1], 3), np.uint8)
    columns, rows = (pairwise((0, round(side * rng.uniform(*SEAM)), side)) for side in size_wh)
    for (left, right), (top, bottom) in product(columns, rows):
        tile = _tile(next(photos), right - left, bottom - top, rng)
        scene[top:bottom, left:right] = _recoloured(tile, rng)
    return scene


def _tile(photo: np.ndarray, width: int, height: int, rng: random.Random) -> np.ndarray:
    x, y = (side * rng.uniform(*CENTRE) for side in photo.shape[1::-1])
    angle = rng.uniform(-180, 180) if rng.random() < ROTATE_CHANCE else 0
    warp = cv2.getRotationMatrix2D((x, y), angle, rng.uniform(*ZOOM))
    warp[:, 2] += width / 2 - x, height / 2 - y
    tile = cv2.warpAffine(photo, warp, (width, height), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT)
    return cv2.GaussianBlur(tile, (3, 3), rng.uniform(*BLUR_SIGMA), tile)


def _recoloured(tile: np.ndarray, rng: random.Random) -> np.ndarray:
    if rng.random() < RECOLOUR_CHANCE:
        matrix = colour_matrix(Transform(log_saturation=rng.uniform(*LOG_SATURATION)))
        matrix = matrix[rng.sample(range(3), 3)] if rng.random() < SWAP_CHANNELS_CHANCE else matrix
        contrast, gain = 2 ** rng.random(), 2 ** rng.uniform(*EXPOSURE_STOPS)
        offset = np.full((3, 1), PIVOT * (1 - contrast))
        tile = cv2.transform(tile, gain * np.hstack([contrast * matrix, offset]))
    if rng.random() < TILE_GAMMA_CHANCE:
        apply_gamma(tile, rng.uniform(*GAMMA))
    return tile
