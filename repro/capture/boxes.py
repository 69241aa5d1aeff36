"""Rectangles of pixels, and the resampling between them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """The far edges are one past the last pixel."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, image: np.ndarray) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    @classmethod
    def around(cls, mask: np.ndarray) -> "Box":
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
        return cls(x, y, x + width, y + height)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def of(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]

    def grown(self, margin: float, limit: "Box") -> "Box":
        by = round(margin)
        return Box(
            max(self.left - by, limit.left),
            max(self.top - by, limit.top),
            min(self.right + by, limit.right),
            min(self.bottom + by, limit.bottom),
        )

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def union(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def padded(self, share: float, limit: "Box") -> "Box":
        """Grown by a share of its longer side."""
        return self.grown(share * max(self.size_wh) + 2, limit)

    def within(self, picture: np.ndarray, shows: "Box") -> "Box":
        """The reverse of `placed`."""
        moved = self.moved(-shows.left, -shows.top)
        return moved.scaled(shows.size_wh, picture.shape[1::-1])

    def scaled(self, from_wh: Sequence[int], to_wh: Sequence[int]) -> "Box":
        return Box(*np.rint(self * np.tile(np.divide(to_wh, from_wh), 2)).astype(int).tolist())

    def placed(self, picture: np.ndarray, shows: "Box") -> "Box":
        """From the pixels of a reduced `picture` to those of the frame that it `shows`."""
        return self.scaled(picture.shape[1::-1], shows.size_wh).moved(shows.left, shows.top)


def in_pixels(shares: np.ndarray, photo: np.ndarray) -> Box:
    """From a box in shares of the photo's sides, which serves that photo at any size."""
    return Box(*np.rint(shares * (photo.shape[1::-1] * 2)).astype(int).tolist())


def in_shares(box: Box, photo: np.ndarray) -> np.ndarray:
    return np.divide(box, photo.shape[1::-1] * 2)


def union_of(boxes: Sequence[np.ndarray]) -> np.ndarray:
    """Of boxes in shares."""
    return np.concatenate([np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]])


def resized(image: np.ndarray, size_wh: tuple[int, int], last: int = cv2.INTER_AREA) -> np.ndarray:
    """Area-averaged when shrinking. Halving comes first, since it is several times faster."""
    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        half = (image.shape[1] + 1) // 2, (image.shape[0] + 1) // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    shrinking = size_wh[0] < image.shape[1]
    return cv2.resize(image, size_wh, interpolation=last if shrinking else cv2.INTER_LINEAR)


def reduced(image: np.ndarray, long_side: int) -> np.ndarray:
    """A working copy with its longer side at most `long_side`."""
    factor = min(1, long_side / max(image.shape[:2]))
    width, height = (max(1, round(side * factor)) for side in image.shape[1::-1])
    return resized(image, (width, height), cv2.INTER_LINEAR)


def fill_in(values: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Each pixel's average of the known values near it, looking further where there are none."""
    weight = known.astype(np.float32)
    stack = cv2.merge([*(plane * weight for plane in cv2.split(values)), weight])
    near = cv2.GaussianBlur(stack, (0, 0), sigma)
    far = cv2.GaussianBlur(reduced(stack, max(8, round(max(known.shape) / sigma / 3))), (0, 0), 1.2)
    far += 1e-4 * far.mean((0, 1))
    *sums, total = cv2.split(cv2.scaleAdd(cv2.resize(far, known.shape[::-1]), 0.01, near))
    return cv2.merge([plane / (total + 1e-12) for plane in sums])
