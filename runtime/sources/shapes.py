"""Distractors made from nothing: greyish solids of several parts, for a scene to colour."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from gddne.runtime.parallel import threaded
from gddne.runtime.sources.bank import Sprite, make_sprite

SIDE = 112


def _outline(first: bool, rng: np.random.Generator) -> np.ndarray:
    """An ellipse, a ring or a box: the body, or a smaller part off its centre."""
    mask = np.zeros((SIDE, SIDE), np.uint8)
    centre = SIDE * (0.5 + rng.uniform(-0.25, 0.25, 2) * (not first))
    least, most = ([0.12, 0.4], [0.6, 0.8]) if first else ([0.05, 0.15], [0.3, 0.5])
    box = tuple(centre), tuple(SIDE * rng.uniform(least, most)), rng.uniform(0, 180)
    if (kind := rng.random()) < 0.6:
        cv2.ellipse(mask, box, 255, -1 if kind < 0.45 else int(rng.integers(3, 9)), cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), 255, cv2.LINE_AA)
    return mask


def _surface(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The outline as a lumpy, lit solid, sometimes with stripes or print."""
    depth = np.sqrt(cv2.distanceTransform(mask, cv2.DIST_L2, 3))
    cells = int(rng.integers(3, 10))
    lumps = cv2.resize(rng.standard_normal((cells, cells), np.float32), mask.shape, interpolation=2)
    height = cv2.GaussianBlur(depth + lumps * rng.uniform(0, 1.2), (9, 9), 1.5)
    steep, down, across = rng.uniform(1, 4) / 2, rng.uniform(0.2, 1), rng.uniform(-1, 1)
    lamp = steep * np.array([[0, -down, 0], [-across, 0, across], [0, down, 0]])
    light = np.tanh(cv2.filter2D(height, -1, lamp))
    grey = cv2.convertScaleAbs(light, alpha=rng.uniform(25, 110), beta=200)
    for _ in range(rng.integers(1, 6) if rng.random() < 0.4 else 0):
        start, end = rng.integers(0, SIDE, (2, 2)).tolist()
        ink = int(rng.integers(20, 256))
        if rng.random() < 0.5:
            cv2.line(grey, start, end, ink, int(rng.integers(1, 12)), cv2.LINE_AA)
        else:
            word = bytes(rng.integers(65, 91, 5, np.uint8)).decode()
            cv2.putText(grey, word, start, 0, rng.uniform(0.3, 0.8), ink, 1, cv2.LINE_AA)
    return grey


def _shape(seed: int, index: int) -> Sprite | None:
    rng = np.random.default_rng([seed, index])
    solid = np.zeros((SIDE, SIDE, 4), np.uint8)
    for part in range(rng.integers(1, 7)):
        mask = _outline(part == 0, rng)
        shade = cv2.convertScaleAbs(
            cv2.blur(mask, (9, 9), anchor=(4, 6)), alpha=rng.uniform(0.2, 0.8)
        )
        tint = rng.uniform(0.1, 1.2) * rng.uniform(0.7, 1.3, 3) if rng.random() < 0.25 else [1] * 3
        grey = cv2.multiply(_surface(mask, rng), mask, scale=1 / 255)
        paint = [cv2.min(cv2.convertScaleAbs(grey, alpha=gain), mask) for gain in tint]
        lit = cv2.multiply(~shade, ~mask, scale=1 / 255)
        behind = cv2.multiply(solid, cv2.merge([lit, lit, lit, ~mask]), scale=1 / 255)
        solid = cv2.add(behind, cv2.merge([*paint, mask]))
    return make_sprite(solid)


class ShapeSource:
    name, count, object_pixels, transformed = "", 1000, float(SIDE), False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def identity(self) -> dict[str, Any]:
        return {"made_distractors": self.count}

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        return threaded(lambda index: _shape(self.seed, index), indices, workers)
