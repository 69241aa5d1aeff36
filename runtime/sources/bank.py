"""Every sprite of a job in one file, written once and memory-mapped by all the workers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.files import atomic
from gddne.runtime.images import HALF_LEVEL, bounds_above

BORDER = 2  # clear pixels around a sprite, for its soft edge to spread into
VIEW_FILL = 0.6  # about how much of the largest view's square a view takes
MIN_KEPT = 36  # sprites that a source keeps, however large the bank
CLEAR = 7  # alpha up to which a pixel is cropped away
# A sprite's fields in order. Each of its four images has an offset, height, width and channels.
_ROW = np.dtype("(4,4)i8, f8, (4,)f8, (3,)f8, (2,)f8, (3,3)f8")


@dataclass(frozen=True, slots=True)
class Sprite:
    """One view, cropped to its object."""

    on_black: np.ndarray  # uint8 (H, W, 4), premultiplied
    shadow: np.ndarray | None  # uint8: the share of light lost, over the whole frame, coarse
    shot: np.ndarray | None  # uint8 RGB: the untouched photo of the whole frame
    normals: np.ndarray | None  # as a View gives them, over the whole frame
    extent: float  # pixels that the object's largest view spans
    frame: tuple[float, float, float, float]  # x, y, width, height, in this sprite's pixels
    colour: tuple[float, float, float]  # the mean, in 0..255
    pose: tuple[float, float] | None
    rotation: np.ndarray | None  # 3 x 3, of its camera, if that was measured


def make_sprite(
    on_black: np.ndarray,
    extent: float | None = None,
    pose: tuple[float, float] | None = None,
    shadow: np.ndarray | None = None,
    shot: np.ndarray | None = None,
    normals: np.ndarray | None = None,
    rotation: np.ndarray | None = None,
) -> Sprite | None:
    """None if the view shows nothing. With no `extent`, the view's own size is taken."""
    alpha = cv2.extractChannel(on_black, 3)
    if alpha.max() <= HALF_LEVEL:
        return None
    x, y, width, height = bounds_above(alpha, CLEAR)
    tight = on_black[y : y + height, x : x + width]
    red, green, blue, cover = cv2.sumElems(tight)
    return Sprite(
        cv2.copyMakeBorder(tight, *[BORDER] * 4, cv2.BORDER_CONSTANT, value=0),
        shadow,
        shot,
        normals,
        extent or max(width, height),
        (BORDER - x, BORDER - y, alpha.shape[1], alpha.shape[0]),
        (255 * red / cover, 255 * green / cover, 255 * blue / cover),
        pose,
        rotation,
    )


def write_bank(path: Path, count: int, sprites: Iterable[tuple[int, Sprite | None]]) -> None:
    """The pixels, then a table of `count` rows. Sprites that no scene needs may be left out."""
    table = np.zeros(count, _ROW)
    with atomic(path) as partial, partial.open("wb") as file:
        for index, sprite in sprites:
            if sprite is None:
                continue
            images = sprite.on_black, sprite.shadow, sprite.shot, sprite.normals
            places = np.zeros((len(images), 4), int)
            for place, image in zip(places, images):
                if image is not None:
                    place[:] = file.tell(), *np.atleast_3d(image).shape
                    file.write(np.ascontiguousarray(image).data)
            angles = sprite.pose or np.nan, np.nan if sprite.rotation is None else sprite.rotation
            table[index] = places, sprite.extent, sprite.frame, sprite.colour, *angles
        file.write(bytes(8 - file.tell() % 8) + table.tobytes())


class Bank:
    def __init__(self, path: Path, count: int) -> None:
        self._bytes = np.asarray(np.memmap(path, np.uint8, "r"))
        self._table = self._bytes[len(self._bytes) - count * _ROW.itemsize :].view(_ROW)

    def __getitem__(self, index: int) -> Sprite | None:
        places, extent, *vectors, rotation = self._table.item(index)
        on_black, shadow, shot, normals = (
            self._bytes[start : start + h * w * c].reshape(h, w, c) if h else None
            for start, h, w, c in places.tolist()
        )
        if on_black is None:
            return None
        frame, colour, pose = (tuple(vector.tolist()) for vector in vectors)
        known_pose = None if math.isnan(pose[0]) else pose
        measured = None if math.isnan(rotation[0, 0]) else rotation
        return Sprite(on_black, shadow, shot, normals, extent, frame, colour, known_pose, measured)
