"""Placing things from front to back, so that what shows of each is final once it is placed."""

import random

import cv2
import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.scenes.cut import Cut
from gddne.runtime.scenes.style import Style

TRIES = 24
LEAST_PIXELS = 4

Window = tuple[slice, slice]


def overlap(
    x: int, y: int, shape: tuple[int, ...], scene: tuple[int, ...]
) -> tuple[Window, Window]:
    """The part of a patch at (x, y) inside the scene: in the scene's indices, and in its own."""
    left, top = min(max(x, 0), scene[1]), min(max(y, 0), scene[0])
    right, bottom = max(left, min(x + shape[1], scene[1])), max(top, min(y + shape[0], scene[0]))
    own = slice(top - y, bottom - y), slice(left - x, right - x)
    return (slice(top, bottom), slice(left, right)), own


def bounds_of(mask: np.ndarray, x: int, y: int) -> tuple[int, int, int, int]:
    left, top, width, height = cv2.boundingRect(mask)
    return x + left, y + top, x + left + width, y + top + height


def cropped(mask: np.ndarray, x: int, y: int) -> tuple[tuple[int, int, int, int], np.ndarray]:
    left, top, right, bottom = box = bounds_of(mask, x, y)
    return box, mask[top - y : bottom - y, left - x : right - x]


class Layout:
    def __init__(self, style: Style, spots: np.ndarray | None = None) -> None:
        self.style, self.spots = style, spots
        self.taken = np.zeros(style.size[::-1], np.uint8)
        self.placed: list[Cut] = []
        self.labels: list[Label] = []

    def place(self, cut: Cut, rng: random.Random) -> None:
        """Behind all the others, within the style's bounds; or, after TRIES places, nowhere."""
        style, mask = self.style, cv2.threshold(cut.alpha, 127, 1, cv2.THRESH_BINARY)[1]
        area, bounds = cv2.countNonZero(mask), bounds_of(mask, 0, 0)
        if area < LEAST_PIXELS or (self.spots is not None and not len(self.spots)):
            return
        for _ in range(TRIES):
            cut.x, cut.y = self._position(bounds, rng)
            there, own = overlap(cut.x, cut.y, mask.shape, self.taken.shape)
            inside = mask[own]
            framed = area if inside.shape == mask.shape else cv2.countNonZero(inside)
            if framed < (1 - style.truncation) * area:
                continue
            shown = cv2.subtract(inside, self.taken[there])
            pixels = cv2.countNonZero(shown)
            if pixels < max(LEAST_PIXELS, (1 - style.occlusion) * framed):
                continue
            cv2.bitwise_or(self.taken[there], inside, self.taken[there])
            self.placed.append(cut)
            if (category := cut.thing.category) is not None:
                corner = there[1].start, there[0].start
                box, shown = cropped(shown, *corner)
                whole = bounds_of(inside, *corner) if style.boxes == "whole" else box
                details = round(pixels / area, 3), framed < area, cut.sprite.pose, cut.thing.paper_t
                self.labels.append(Label(category, whole, shown, box[:2], *details))
            return

    def _position(self, bounds: tuple[int, int, int, int], rng: random.Random) -> tuple[int, int]:
        left, top, right, bottom = bounds
        if self.spots is not None:
            x, y = self.spots[rng.randrange(len(self.spots))].tolist()
            return x - (left + right) // 2, y - bottom + 1

        def along(start: int, end: int, side: int) -> int:
            spare = int(self.style.truncation * (end - start))
            return round(-start - spare + rng.random() * (side - (end - start) + 2 * spare))

        return along(left, right, self.style.size[0]), along(top, bottom, self.style.size[1])
