"""Ultralytics' oriented boxes: a class and four corners in each row."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import rectangle
from gddne.runtime.labels.writer import File, image_path
from gddne.runtime.labels.yolo import Yolo

STEPS = np.radians(np.arange(90))  # tried as well, for a box that has to fit in its image
ROUNDING = 1e-6  # pixels


def oriented_box(points: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    """(4, 2) clockwise corners of the smallest rectangle around the points that is in the image.

    Ultralytics drops an image that has a corner outside it.
    """
    hull = cv2.convexHull(points.astype(np.float32))[:, 0].astype(float).clip(0, size_wh)
    across, down = (hull - np.roll(hull, 1, 0)).T
    angles = np.concatenate([STEPS, np.arctan2(down, across) % (np.pi / 2)])
    cos, sin = np.cos(angles), np.sin(angles)
    axes = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    along = axes @ hull.T
    low, high = along.min(2), along.max(2)
    corners = rectangle((*low.T, *high.T)).transpose(2, 0, 1) @ axes
    fits = ((corners > -ROUNDING) & (corners < np.add(size_wh, ROUNDING))).all((1, 2))
    return corners[np.where(fits, (high - low).prod(1), np.inf).argmin()].clip(0, size_wh)


@dataclass(frozen=True)
class YoloOriented(Yolo):
    def numbers(self, label: Label, size_wh: tuple[int, int]) -> list[float]:
        points = np.concatenate(label.mask.polygons) if label.mask else rectangle(label.xyxy)
        corners = oriented_box(points, size_wh)
        return (corners / size_wh).ravel().tolist()

    def add(self, image: ImageLabels, split: str) -> Iterable[File]:
        yield from super().add(image, split)
        if self.folder:  # Ultralytics looks for labels beside the images
            yield File(self.folder + image_path(image, split), link=image_path(image, split))
