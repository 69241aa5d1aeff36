"""Distractors made from nothing: greyish solids of several parts, for a scene to colour."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from gddne.runtime.parallel import threaded
from gddne.runtime.sources.bank import Sprite, make_sprite
from gddne.runtime.sources.source import as_stated

SHAPE_SIDE = 112
SHAPE_GREY = 200  # the level of a flat surface
# Pairs are ranges to draw from. Sizes and offsets are shares of SHAPE_SIDE.
PARTS, PART_OFFSET = (1, 7), (-0.25, 0.25)
BODY_SIZE, PART_SIZE = ([0.12, 0.4], [0.6, 0.8]), ([0.05, 0.15], [0.3, 0.5])  # (width, height)
DISC_CHANCE, ROUND_CHANCE, RING_PIXELS = 0.45, 0.6, (3, 9)  # a round part is a disc or a ring
LUMPS, LUMP_HEIGHT, SMOOTHING = (3, 10), (0, 1.2), ((9, 9), 1.5)
SLOPE, LIGHT_ABOVE, SHADING_LEVELS = (0.5, 2), (0.2, 1), (25, 110)
PRINT_CHANCE, MARKS, INK, STRIPE_PIXELS, TEXT_SIZE = 0.4, (1, 6), (20, 256), (1, 12), (0.3, 0.8)
TINT_CHANCE, TINT_GAIN, CHANNEL_GAIN = 0.25, (0.1, 1.2), (0.7, 1.3)
PART_SHADOW = 0.2, 0.8  # the darkness that a part casts on those behind it


def _outline(is_body: bool, rng: np.random.Generator) -> np.ndarray:
    """An ellipse, a ring or a box: the body, or a smaller part off its centre."""
    mask = np.zeros((SHAPE_SIDE, SHAPE_SIDE), np.uint8)
    centre = SHAPE_SIDE * (0.5 + rng.uniform(*PART_OFFSET, 2) * (not is_body))
    size = SHAPE_SIDE * rng.uniform(*(BODY_SIZE if is_body else PART_SIZE))
    box = tuple(centre), tuple(size), rng.uniform(0, 180)
    if (kind := rng.random()) < ROUND_CHANCE:
        thickness = cv2.FILLED if kind < DISC_CHANCE else int(rng.integers(*RING_PIXELS))
        cv2.ellipse(mask, box, 255, thickness, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), 255, cv2.LINE_AA)
    return mask


def _surface(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The outline as a lumpy, lit solid, sometimes with stripes or print."""
    depth = np.sqrt(cv2.distanceTransform(mask, cv2.DIST_L2, 3))
    lumps = rng.standard_normal([rng.integers(*LUMPS)] * 2, np.float32)
    lumps = cv2.resize(lumps, mask.shape, interpolation=cv2.INTER_CUBIC)
    height = cv2.GaussianBlur(depth + lumps * rng.uniform(*LUMP_HEIGHT), *SMOOTHING)
    steep, down, across = rng.uniform(*SLOPE), rng.uniform(*LIGHT_ABOVE), rng.uniform(-1, 1)
    lamp = steep * np.array([[0, -down, 0], [-across, 0, across], [0, down, 0]])
    light = np.tanh(cv2.filter2D(height, -1, lamp))
    grey = cv2.convertScaleAbs(light, alpha=rng.uniform(*SHADING_LEVELS), beta=SHAPE_GREY)
    for _ in range(rng.integers(*MARKS) if rng.random() < PRINT_CHANCE else 0):
        start, end = rng.integers(0, SHAPE_SIDE, (2, 2)).tolist()
        ink = int(rng.integers(*INK))
        if rng.random() < 0.5:
            cv2.line(grey, start, end, ink, int(rng.integers(*STRIPE_PIXELS)), cv2.LINE_AA)
        else:
            word = bytes(rng.integers(ord("A"), ord("Z") + 1, 5, np.uint8)).decode()
            cv2.putText(grey, word, start, 0, rng.uniform(*TEXT_SIZE), ink, 1, cv2.LINE_AA)
    return grey


def _shape(seed: int, index: int) -> Sprite | None:
    rng = np.random.default_rng([seed, index])
    solid = np.zeros((SHAPE_SIDE, SHAPE_SIDE, 4), np.uint8)
    for part in range(rng.integers(*PARTS)):
        mask = _outline(part == 0, rng)
        below = cv2.blur(mask, (9, 9), anchor=(4, 6))  # softened, and two pixels lower
        shade = cv2.convertScaleAbs(below, alpha=rng.uniform(*PART_SHADOW))
        is_tinted = rng.random() < TINT_CHANCE
        tint = rng.uniform(*TINT_GAIN) * rng.uniform(*CHANNEL_GAIN, 3) if is_tinted else [1] * 3
        grey = cv2.multiply(_surface(mask, rng), mask, scale=1 / 255)
        paint = [cv2.min(cv2.convertScaleAbs(grey, alpha=gain), mask) for gain in tint]
        lit = cv2.multiply(~shade, ~mask, scale=1 / 255)
        behind = cv2.multiply(solid, cv2.merge([lit, lit, lit, ~mask]), scale=1 / 255)
        solid = cv2.add(behind, cv2.merge([*paint, mask]))
    return make_sprite(solid)


class ShapeSource:
    name, count, extent, transformed = "", 1000, float(SHAPE_SIDE), False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def identity(self) -> dict[str, Any]:
        return {"made_distractors": self.count}

    def angles(self) -> tuple[np.ndarray, np.ndarray]:
        return as_stated(np.full((self.count, 2), np.nan))

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        return threaded(lambda index: _shape(self.seed, index), indices, workers)
