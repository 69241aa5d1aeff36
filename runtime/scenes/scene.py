"""One image of a dataset, with its labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gddne.runtime.images import encode_image
from gddne.runtime.labels.label import ImageLabels, Label

GREY = 114  # with which YOLO's trainers pad an image


@dataclass(frozen=True)
class Scene:
    """An image with its labels."""

    id: int  # counted from 1, and unique across the splits
    split: str
    image: np.ndarray  # uint8 RGB
    labels: tuple[Label, ...]
    quality: int = 95  # of its JPEG
    placed: int = 0  # objects that were pasted
    unplaced: int = 0  # objects that were planned, and found no room

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @property
    def file_name(self) -> str:
        return f"{self.id:08}.jpg"

    @cached_property
    def jpeg(self) -> bytes:
        return encode_image(self.image, ".jpg", self.quality)

    def annotation(self, classes: tuple[str, ...]) -> ImageLabels:
        return ImageLabels(self.file_name, self.size_wh, self.labels, classes)

    def with_crowds_painted_out(self) -> Scene:
        """For formats that cannot mark a crowd, whose objects would be taught as background."""
        if not any(label.crowd for label in self.labels):
            return self
        crowds, objects = np.zeros((2, *self.image.shape[:2]), bool)
        for label in self.labels:
            pixels = crowds if label.crowd else objects
            pixels |= label.region().full(self.size_wh)
        image = self.image.copy()
        image[crowds & ~objects] = GREY
        return replace(self, image=image)
