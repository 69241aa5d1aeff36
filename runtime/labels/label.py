"""The one label type. Inside, a box is 0-based, with its far edge one past the last pixel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gddne.runtime.images import encode_image
from gddne.runtime.labels.masks import outlines

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Label:
    category: int  # counted from 0
    xyxy: Box
    mask: np.ndarray | None = None  # uint8, non-zero on the visible pixels, cropped to them
    corner: tuple[int, int] = (0, 0)  # x and y of the mask's first pixel
    visible: float | None = None  # the share of the object's pixels that show
    truncated: bool = False
    pose: tuple[float, float] | None = None  # azimuth and elevation, in degrees
    transform: tuple[float, ...] | None = None  # the paper's t, where the style applies it
    crowd: bool = False  # a real photo's region that is neither right nor wrong to detect

    @property
    def xywh(self) -> Box:
        left, top, right, bottom = self.xyxy
        return left, top, right - left, bottom - top

    @cached_property
    def polygons(self) -> list[np.ndarray]:
        """(K, 2) corners along pixel edges, one polygon for each piece of the mask."""
        return [] if self.mask is None else outlines(self.mask, self.corner)

    def full_mask(self, size_wh: tuple[int, int]) -> np.ndarray:
        """Boolean, of the whole image."""
        full, (x, y) = np.zeros(size_wh[::-1], bool), self.corner
        if self.mask is not None:
            full[y : y + self.mask.shape[0], x : x + self.mask.shape[1]] = self.mask
        return full


@dataclass(frozen=True)
class Scene:
    id: int  # counted from 1, and unique across the splits
    name: str
    split: str
    image: np.ndarray  # uint8 RGB
    labels: tuple[Label, ...]
    quality: int = 95

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @property
    def file_name(self) -> str:
        return f"{self.name}.jpg"

    @cached_property
    def jpeg(self) -> bytes:
        return encode_image(self.image, ".jpg", self.quality)
