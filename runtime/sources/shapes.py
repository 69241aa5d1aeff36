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
    down, across = np.gradient(cv2.GaussianBlur(depth + lumps * rng.uniform(0, 1.2), (0, 0), 1.5))
    light = np.tanh(rng.uniform(1, 4) * (down * rng.uniform(0.2, 1) + across * rng.uniform(-1, 1)))
    grey = (200 + light * rng.uniform(25, 110)).clip(max=255).astype(np.uint8)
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
        shade = cv2.blur(mask, (9, 9), anchor=(4, 6)) * np.float32(rng.uniform(0.2, 0.8) / 255)
        solid[..., :3] = solid[..., :3] * (1 - shade[..., None])
        tint = rng.uniform(0.1, 1.2) * rng.uniform(0.7, 1.3, 3) if rng.random() < 0.25 else [1] * 3
        paint = cv2.transform(_surface(mask, rng), np.c_[[*tint, 0], [0, 0, 0, 255]])
        cover = mask / np.float32(255)
        solid = cv2.blendLinear(paint, solid, cover, 1 - cover)
    return make_sprite(solid)


class ShapeSource:
    name, count, unit, transformed = "", 1000, float(SIDE), False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def identity(self) -> dict[str, Any]:
        return {"made_distractors": self.count}

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        return threaded(lambda index: _shape(self.seed, index), indices, workers)
