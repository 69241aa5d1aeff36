"""Distractors made from nothing: shaded grey solids, which a scene then colours or textures."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from gddne.runtime.parallel import threaded
from gddne.runtime.sources.bank import Sprite, make_sprite

SIDE = 112


def _outline(rng: np.random.Generator) -> np.ndarray:
    """One to four overlapping ellipses, boxes and polygons, sometimes with rods or a hole."""
    mask = np.zeros((SIDE, SIDE), np.uint8)
    for part in range(rng.integers(1, 5)):
        centre = SIDE * (0.5 + rng.uniform(-0.2, 0.2, 2) * (part > 0))
        axes = SIDE * rng.uniform(0.1 if part else 0.25, 0.55 if part else 0.7, 2)
        box, kind = (tuple(centre), tuple(axes), rng.uniform(0, 180)), rng.integers(3)
        if kind == 0:
            cv2.ellipse(mask, box, 255, -1, cv2.LINE_AA)
        else:
            scatter = centre + rng.uniform(-0.6, 0.6, (7, 2)) * axes.clip(max=SIDE * 0.45)
            corners = cv2.boxPoints(box) if kind == 1 else scatter
            cv2.fillConvexPoly(mask, cv2.convexHull(corners.astype(np.int32)), 255, cv2.LINE_AA)
    if rng.random() < 0.35:  # tools and cables hide a stripe of an object, not a corner
        mask *= np.uint8(rng.random() < 0.4)
        for start, end in rng.integers(6, SIDE - 6, (rng.integers(2, 5), 2, 2)).tolist():
            cv2.line(mask, start, end, 255, int(rng.integers(5, 16)), cv2.LINE_AA)
    if rng.random() < 0.15:
        where = rng.integers(SIDE // 3, 2 * SIDE // 3, 2).tolist()
        cv2.circle(mask, where, int(rng.integers(4, 12)), 0, -1, cv2.LINE_AA)
    return mask


def _surface(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The outline as a lumpy, lit solid, sometimes with stripes or print."""
    depth = np.sqrt(cv2.distanceTransform(mask, cv2.DIST_L2, 3))
    cells = int(rng.integers(3, 10))
    lumps = cv2.resize(rng.standard_normal((cells, cells), np.float32), mask.shape, interpolation=2)
    down, across = np.gradient(cv2.GaussianBlur(depth + lumps * rng.uniform(0, 1.2), (0, 0), 1.5))
    light = np.tanh(rng.uniform(1, 4) * (down * rng.uniform(0.2, 1) + across * rng.uniform(-1, 1)))
    grey = (200 + light * rng.uniform(15, 55)).astype(np.uint8)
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
    mask = _outline(rng)
    grey = cv2.multiply(_surface(mask, rng), mask, scale=1 / 255)
    return make_sprite(cv2.merge([grey, grey, grey, mask]))


class ShapeSource:
    name, count, unit, transformed = "", 1000, float(SIDE), False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def identity(self) -> dict[str, Any]:
        return {"made_distractors": self.count}

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        return threaded(lambda index: _shape(self.seed, index), indices, workers)
