"""Made surfaces, for tables, belts, shelves and bins."""

import colorsys
import random

import cv2
import numpy as np

WOOD_CHANCE, PATTERN_CHANCE = 0.35, 0.25
WOOD = (0.05, 0.11), (0.3, 0.65), (110, 220)  # hue, saturation and value
PAINT_VALUE = 40, 235
GRAIN_LEVELS, WOOD_LEVELS, UNEVEN_LEVELS = (1, 6), (6, 16), 12
GRAIN_SIDE, WOOD_FIBRES = 256, (6, 160)  # cells along and across the fibres
PATTERN_SHARE, PATTERN_PIXELS = (0.05, 0.2), (24, 120)  # the piece of photo, and its size in print


def paint_colour(rng: random.Random) -> tuple[float, float, float]:
    """Most real things are dull."""
    return colorsys.hsv_to_rgb(rng.random(), 0.8 * rng.random() ** 3, rng.uniform(*PAINT_VALUE))


def surface(
    size_wh: tuple[int, int], rng: random.Random, photo: np.ndarray | None = None
) -> np.ndarray:
    """Wood, paint or, given a `photo`, sometimes a cloth whose pattern is a piece of it."""
    kind = rng.random()
    if photo is not None and kind < PATTERN_CHANCE:
        side = max(1, round(min(photo.shape[:2]) * rng.uniform(*PATTERN_SHARE)))
        y, x = (rng.randint(0, length - side) for length in photo.shape[:2])
        piece = cv2.resize(photo[y : y + side, x : x + side], [rng.randint(*PATTERN_PIXELS)] * 2)
        whole = cv2.copyMakeBorder(piece, 0, size_wh[1], 0, size_wh[0], cv2.BORDER_REFLECT)
        return np.ascontiguousarray(whole[: size_wh[1], : size_wh[0]])
    noise = np.random.default_rng(rng.getrandbits(64))

    def waves(across: int, down: int, levels: float) -> np.ndarray:
        cells = noise.standard_normal((down, across), np.float32) * levels
        return cv2.resize(cells, (GRAIN_SIDE, GRAIN_SIDE), interpolation=cv2.INTER_CUBIC)

    shading = waves(3, 3, UNEVEN_LEVELS) + waves(128, 128, rng.uniform(*GRAIN_LEVELS))
    colour = paint_colour(rng)
    if kind > 1 - WOOD_CHANCE:
        colour = colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in WOOD))
        shading += waves(*WOOD_FIBRES, rng.uniform(*WOOD_LEVELS))
    gains = np.array(colour)[:, None] / 200
    return cv2.resize(cv2.convertScaleAbs(cv2.transform(shading + 200, gains)), size_wh)


def fill(image: np.ndarray, corners: np.ndarray, colour: tuple[float, ...], gain: float) -> None:
    """Paint a flat face, lit by this share of the light."""
    lit = [min(255, each * gain) for each in colour]
    cv2.fillConvexPoly(image, np.round(corners).astype(np.int32), lit, cv2.LINE_AA)
