"""The one annotation type. A box is 0-based, with its far edge one past the last pixel."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gddne.runtime.labels.masks import Bitmap, Box, Mask, Pair


@dataclass(frozen=True, slots=True)
class Label:
    """One object in one image."""

    category: int  # counted from 0
    xyxy: Box
    mask: Mask | None = None  # the visible pixels
    pose: Pair | None = None  # azimuth and elevation, in degrees
    score: float | None = None  # how sure the model that made the label was
    visible: float | None = None  # the share of the object's pixels that show
    transform: tuple[float, ...] | None = None  # the paper's t, where the style applies it
    truncated: bool = False
    mirrored: bool = False
    difficult: bool = False  # as in Pascal VOC: an object that a score does not count
    model_made: bool = False  # by a detector, and checked by nobody
    crowd: bool = False  # as in COCO: a region that is neither right nor wrong to detect
    roll: float | None = None  # degrees by which the view at `pose` is turned counter-clockwise
    rotation: tuple[tuple[float, ...], ...] | None = None  # 3 x 3, from the object to the camera

    @property
    def xywh(self) -> Box:
        left, top, right, bottom = self.xyxy
        return left, top, round(right - left, 6), round(bottom - top, 6)

    def full_mask(self, size_wh: tuple[int, int]) -> np.ndarray:
        """Boolean, of the whole image. A label that has only a box gives an empty one."""
        return self.mask.bitmap().full(size_wh) if self.mask else np.zeros(size_wh[::-1], bool)

    def region(self) -> Bitmap:
        """The mask's pixels or, if there are none, the box's."""
        if self.mask and (bitmap := self.mask.bitmap()).area:
            return bitmap
        left, top, right, bottom = map(round, self.xyxy)
        return Bitmap(np.ones((max(1, bottom - top), max(1, right - left)), np.uint8), left, top)

    def moved(self, scale: Pair, shift: Pair = (0, 0)) -> Label:
        """As it lies once its image is scaled and then shifted."""
        left, top, right, bottom = (
            round(edge * factor + offset, 3)
            for edge, factor, offset in zip(self.xyxy, scale * 2, shift * 2)
        )
        mask = self.mask and self.mask.moved(scale, shift)
        return replace(self, xyxy=(left, top, right, bottom), mask=mask)

    def clipped(self, size_wh: tuple[int, int]) -> Label:
        left, top, right, bottom = (
            min(max(edge, 0), side) for edge, side in zip(self.xyxy, size_wh * 2)
        )
        mask = self.mask and self.mask.clipped(size_wh)
        if isinstance(mask, Bitmap) and not mask.area:
            mask = None
        return replace(self, xyxy=(left, top, right, bottom), mask=mask)


@dataclass(frozen=True, slots=True)
class ImageLabels:
    """What a label file says of one image."""

    file_name: str
    size_wh: tuple[int, int] | None  # that the coordinates refer to: (1, 1) for shares of a side
    labels: tuple[Label, ...]
    classes: tuple[str, ...]  # the name of each category

    @property
    def stem(self) -> str:
        return self.file_name.rpartition(".")[0]

    def labels_at(self, size_wh: Pair, shift: Pair = (0, 0)) -> list[Label]:
        """The labels as they lie once the image is scaled to `size_wh` and then shifted."""
        width, height = self.size_wh or size_wh
        scale = size_wh[0] / width, size_wh[1] / height
        return [label.moved(scale, shift) for label in self.labels]


def box_between(x0: float, y0: float, x1: float, y1: float) -> Box:
    """From any two opposite corners, since a box may be dragged up or to the left."""
    if not math.isfinite(x0 + y0 + x1 + y1):
        raise ValueError("a box has an edge that is no number")
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def box_around_turned(box: Box, degrees: float) -> Box:
    """CVAT stores a turned box as it was before it was turned about its centre."""
    left, top, right, bottom = box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    x, y, width, height = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    across, down = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
    return box_between(x - across, y - down, x + across, y + down)
