"""An object's mask, kept in the form that it came in until another is needed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.labels.outlines import filled, outlines
from gddne.runtime.labels.rle import columns_of, decompressed

Box = tuple[float, float, float, float]
Pair = tuple[float, float]
Window = tuple[slice, slice]
MAX_OVERHANG = 0.5  # of a side: a label that reaches further outside is not meant for the image


def overlap(
    x: int, y: int, shape: tuple[int, ...], image: tuple[int, ...]
) -> tuple[Window, Window]:
    """The part of a patch at (x, y) inside an image: in the image's indices, and in its own."""
    left, top = min(max(x, 0), image[1]), min(max(y, 0), image[0])
    right, bottom = max(left, min(x + shape[1], image[1])), max(top, min(y + shape[0], image[0]))
    own = slice(top - y, bottom - y), slice(left - x, right - x)
    return (slice(top, bottom), slice(left, right)), own


@dataclass(frozen=True, eq=False)
class Bitmap:
    pixels: np.ndarray  # uint8: 1 on the object, and 0 elsewhere
    x: int  # of the first pixel
    y: int

    @property
    def area(self) -> int:
        return cv2.countNonZero(self.pixels) if self.pixels.size else 0

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        left, top, width, height = cv2.boundingRect(self.pixels) if self.pixels.size else [0] * 4
        return self.x + left, self.y + top, self.x + left + width, self.y + top + height

    @cached_property
    def polygons(self) -> list[np.ndarray]:
        """(K, 2) corners along pixel edges, one polygon for each piece."""
        return outlines(self.pixels, (self.x, self.y))

    def bitmap(self) -> Bitmap:
        return self

    def fits(self, size_wh: tuple[int, int]) -> bool:
        return bool(self.clipped(size_wh).area)

    def trimmed(self) -> Bitmap:
        left, top, right, bottom = self.bounds
        rows, columns = slice(top - self.y, bottom - self.y), slice(left - self.x, right - self.x)
        return Bitmap(self.pixels[rows, columns], left, top)

    def clipped(self, size_wh: tuple[int, int]) -> Bitmap:
        there, own = overlap(self.x, self.y, self.pixels.shape, size_wh[::-1])
        return Bitmap(np.ascontiguousarray(self.pixels[own]), there[1].start, there[0].start)

    def full(self, size_wh: tuple[int, int]) -> np.ndarray:
        image = np.zeros(size_wh[::-1], bool)
        there, own = overlap(self.x, self.y, self.pixels.shape, image.shape)
        image[there] = self.pixels[own]
        return image

    def moved(self, scale: Pair, shift: Pair) -> Bitmap:
        if not self.pixels.size:
            return self
        corners = np.add([(0, 0), self.pixels.shape[::-1]], (self.x, self.y))
        start, end = (corners * scale + shift).round().astype(int)
        size = np.maximum(end - start, 1).tolist()
        pixels = cv2.resize(self.pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return Bitmap(pixels, *start.tolist())

    def warped(self, warp: np.ndarray) -> Bitmap:
        """As it lies once `cv2.warpAffine` has applied that 2 x 3 matrix to its image."""
        linear, (height, width) = warp[:, :2], self.pixels.shape
        origin = warp @ (self.x, self.y, 1)
        corners = rectangle((-1, -1, width, height)) @ linear.T + origin
        start, end = np.floor(corners.min(0)).astype(int), np.ceil(corners.max(0)).astype(int)
        own, size = np.c_[linear, origin - start], (end - start).tolist()
        return Bitmap(cv2.warpAffine(self.pixels, own, size), *start.tolist()).trimmed()


@dataclass(frozen=True, eq=False)
class Polygons:
    polygons: list[np.ndarray]  # (K, 2) corners of each piece

    @property
    def bounds(self) -> Box:
        points = self.polygons[0] if len(self.polygons) == 1 else np.concatenate(self.polygons)
        xs, ys = points.T.tolist()
        return min(xs), min(ys), max(xs), max(ys)

    def fits(self, size_wh: tuple[int, int]) -> bool:
        """Whether its corners are numbers, and near enough to the image to be meant for it."""
        return all(abs(each).max() < (1 + MAX_OVERHANG) * max(size_wh) for each in self.polygons)

    def bitmap(self) -> Bitmap:
        left, top, right, bottom = map(math.floor, self.bounds)
        shape = bottom - top + 1, right - left + 1
        pieces = [filled(polygon - (left, top), shape) for polygon in self.polygons]
        return Bitmap(np.bitwise_or.reduce(pieces), left, top)

    def clipped(self, size_wh: tuple[int, int]) -> Mask:
        """A corner that lies less than a pixel outside is pulled in. A deeper cut needs pixels."""
        left, top, right, bottom = self.bounds
        if max(-left, -top, right - size_wh[0], bottom - size_wh[1]) > 1:
            return self.bitmap().clipped(size_wh)
        return Polygons([polygon.clip(0, size_wh) for polygon in self.polygons])

    def moved(self, scale: Pair, shift: Pair) -> Polygons:
        return Polygons([(polygon * scale + shift).round(3) for polygon in self.polygons])


@dataclass(frozen=True, eq=False)
class RunLengths:
    """Decoded only when used: a large set's masks would not fit in memory as pixels."""

    counts: str | list[int]
    size_wh: tuple[int, int]
    _origin: str  # the file to name if they prove damaged; a digest of the mask leaves it out

    @property
    def bounds(self) -> Box:
        return self.bitmap().bounds

    @property
    def polygons(self) -> list[np.ndarray]:
        return self.bitmap().polygons

    def fits(self, size_wh: tuple[int, int]) -> bool:
        return self.size_wh == size_wh

    def bitmap(self) -> Bitmap:
        try:
            counts = decompressed(self.counts) if isinstance(self.counts, str) else self.counts
            pixels, x = columns_of(counts, self.size_wh)
        except (ValueError, TypeError, OverflowError) as error:
            raise GddneError(self._origin, str(error), "Export the labels again.") from None
        return Bitmap(pixels, x, 0).trimmed()

    def clipped(self, size_wh: tuple[int, int]) -> Bitmap:
        return self.bitmap().clipped(size_wh)

    def moved(self, scale: Pair, shift: Pair) -> Bitmap:
        return self.bitmap().moved(scale, shift)


Mask = Bitmap | Polygons | RunLengths


def polygons_from(outlines: Iterable[Any]) -> Polygons | None:
    """From lists of coordinates. One with under three corners encloses nothing."""
    pieces = [np.array(outline, float).reshape(-1, 2) for outline in outlines]
    pieces = [piece for piece in pieces if len(piece) > 2]
    return Polygons(pieces) if pieces else None


def rectangle(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
