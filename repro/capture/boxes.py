"""Rectangles of pixels, and how they map between a photo and its reduced copies."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """A rectangle of pixels. Its far edges are one past the last pixel."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, image: np.ndarray) -> Box:
        return cls(0, 0, image.shape[1], image.shape[0])

    @classmethod
    def around(cls, mask: np.ndarray) -> Box:
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
        return cls(x, y, x + width, y + height)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def crop(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]

    def paste(self, layer: np.ndarray, canvas: Box) -> np.ndarray:
        """An empty picture of `canvas`, with `layer` in this box."""
        image = np.zeros((*canvas.size_wh[::-1], *layer.shape[2:]), layer.dtype)
        self.relative_to(canvas).crop(image)[:] = layer
        return image

    def grown(self, margin: float, limit: Box) -> Box:
        by = round(margin)
        return Box(
            max(self.left - by, limit.left),
            max(self.top - by, limit.top),
            min(self.right + by, limit.right),
            min(self.bottom + by, limit.bottom),
        )

    def moved(self, x: int, y: int) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def relative_to(self, other: Box) -> Box:
        return self.moved(-other.left, -other.top)

    def union(self, other: Box) -> Box:
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def padded(self, share: float, limit: Box) -> Box:
        """Grown by a share of its longer side."""
        return self.grown(share * max(self.size_wh) + 2, limit)

    def to_picture(self, picture: np.ndarray, shows: Box) -> Box:
        """From a photo's pixels to those of a reduced `picture`, which `shows` a box of it."""
        return self.relative_to(shows).scaled(shows.size_wh, picture.shape[1::-1])

    def scaled(self, from_wh: Sequence[int], to_wh: Sequence[int]) -> Box:
        return Box(*np.rint(self * np.tile(np.divide(to_wh, from_wh), 2)).astype(int).tolist())

    def to_photo(self, picture: np.ndarray, shows: Box) -> Box:
        """From the pixels of a reduced `picture` to its photo's: the reverse of `to_picture`."""
        return self.scaled(picture.shape[1::-1], shows.size_wh).moved(shows.left, shows.top)


def to_pixels(shares: np.ndarray, photo: np.ndarray) -> Box:
    """From a normalised box, whose edges run from 0 to 1 and so suit the photo at any size."""
    return Box(*np.rint(shares * (photo.shape[1::-1] * 2)).astype(int).tolist())


def normalised(box: Box, photo: np.ndarray) -> np.ndarray:
    return np.divide(box, photo.shape[1::-1] * 2)


def union_of(boxes: Sequence[np.ndarray]) -> np.ndarray:
    """The normalised box around several normalised boxes."""
    return np.concatenate([np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]])
