"""Every sprite of a job in one file, written once and memory-mapped by all the workers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gddne.runtime.files import atomic

BORDER = 2  # clear pixels around a sprite, for its soft edge to spread into
PLANES = ("on_black", "shadow", "shot")  # the fields of a sprite that are images
NUMBERS = {
    "object_pixels": 1,
    "frame": 4,
    "colour": 3,
    "pose": 2,
}  # the others, and how many each has
_ENDS = list(accumulate(NUMBERS.values()))
_ROW = np.dtype([("planes", "i8", (len(PLANES), 4)), ("numbers", "f8", _ENDS[-1])])


@dataclass(frozen=True, slots=True)
class Sprite:
    """One view, cropped to its object."""

    on_black: np.ndarray  # uint8 (H, W, 4), premultiplied
    shadow: np.ndarray | None  # uint8: the share of light lost, over the whole frame, coarse
    shot: np.ndarray | None  # uint8 RGB: the untouched photo of the whole frame
    object_pixels: float  # pixels that the object's largest view spans
    frame: tuple[float, float, float, float]  # x, y, width, height, in this sprite's pixels
    colour: tuple[float, float, float]  # the mean, in 0..255
    pose: tuple[float, float] | None


def make_sprite(
    on_black: np.ndarray,
    object_pixels: float | None = None,
    pose: tuple[float, float] | None = None,
    shadow: np.ndarray | None = None,
    shot: np.ndarray | None = None,
) -> Sprite | None:
    """None if the view shows nothing. With no `object_pixels`, the view is its own largest."""
    alpha = cv2.extractChannel(on_black, 3)
    if alpha.max() < 128:
        return None
    x, y, width, height = cv2.boundingRect(cv2.threshold(alpha, 7, 1, cv2.THRESH_BINARY)[1])
    tight = on_black[y : y + height, x : x + width]
    red, green, blue, cover = cv2.sumElems(tight)
    return Sprite(
        cv2.copyMakeBorder(tight, *[BORDER] * 4, cv2.BORDER_CONSTANT, value=0),
        shadow,
        shot,
        object_pixels or max(width, height),
        (BORDER - x, BORDER - y, alpha.shape[1], alpha.shape[0]),
        (255 * red / cover, 255 * green / cover, 255 * blue / cover),
        pose,
    )


def write_bank(path: Path, count: int, sprites: Iterable[tuple[int, Sprite | None]]) -> None:
    """The pixels, then a table of `count` rows. Sprites that no scene needs may be left out."""
    table = np.zeros(count, _ROW)
    with atomic(path) as partial, partial.open("wb") as file:
        for index, sprite in sprites:
            if sprite is None:
                continue
            for slot, name in enumerate(PLANES):
                if (plane := getattr(sprite, name)) is not None:
                    table["planes"][index, slot] = file.tell(), *np.atleast_3d(plane).shape
                    file.write(np.ascontiguousarray(plane).data)
            values = (getattr(sprite, name) or [np.nan] * size for name, size in NUMBERS.items())
            table["numbers"][index] = np.hstack(list(values))
        file.write(bytes(8 - file.tell() % 8) + table.tobytes())


class Bank:
    def __init__(self, path: Path, count: int) -> None:
        self._bytes = np.asarray(np.memmap(path, np.uint8, "r"))
        table = self._bytes[len(self._bytes) - count * _ROW.itemsize :].view(_ROW)
        self._planes, self._numbers = table["planes"], table["numbers"]

    def __getitem__(self, index: int) -> Sprite | None:
        fields: dict[str, Any] = {
            name: self._bytes[start : start + h * w * c].reshape(h, w, c) if h else None
            for name, (start, h, w, c) in zip(PLANES, self._planes[index].tolist())
        }
        if fields["on_black"] is None:
            return None
        row = self._numbers[index].tolist()
        for (name, size), end in zip(NUMBERS.items(), _ENDS):
            value = tuple(row[end - size : end]) if size > 1 else row[end - 1]
            fields[name] = None if math.isnan(row[end - 1]) else value
        return Sprite(**fields)
