"""Rectangles of pixels, and the resampling that keying does between them."""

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

    def placed(self, picture: np.ndarray, shows: "Box") -> "Box":
        """From the pixels of a reduced `picture` to those of the frame that it `shows`."""
        factor = np.tile(np.divide(shows.size_wh, picture.shape[1::-1]), 2)
        return Box(*np.rint(self * factor).astype(int).tolist()).moved(shows.left, shows.top)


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


def spread(values: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Each pixel's average of the known values near it, looking further where there are none."""
    weight = known.astype(np.float32)
    stack = cv2.merge([*(plane * weight for plane in cv2.split(values)), weight])
    near = cv2.GaussianBlur(stack, (0, 0), sigma)
    far = cv2.GaussianBlur(reduced(stack, max(8, round(max(known.shape) / sigma / 3))), (0, 0), 1.2)
    far += 1e-4 * far.mean((0, 1))
    *sums, total = cv2.split(cv2.scaleAdd(cv2.resize(far, known.shape[::-1]), 0.01, near))
    return cv2.merge([plane / (total + 1e-12) for plane in sums])
