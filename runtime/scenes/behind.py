"""The labels that a photo brings, updated for its crop and for what is pasted over it."""

import cv2
import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.photos.find import Photo
from gddne.runtime.photos.marks import Mark
from gddne.runtime.scenes.layout import bounds_of, cropped, overlap

LEAST_KEPT = 0.15  # of an object in the background, for its label to stay


def photo_labels(
    photo: Photo, classes: tuple[str, ...], place: tuple[float, ...], taken: np.ndarray, whole: bool
) -> list[Label]:
    found = (label_behind(m, classes.index(m.name), place, taken, whole) for m in photo.marks or ())
    return [label for label in found if label]


def label_behind(
    mark: Mark, category: int, place: tuple[float, ...], taken: np.ndarray, whole: bool = False
) -> Label | None:
    """A photo's own label, where the photo lies at `place` and `taken` is pasted over it.

    A label that has only a box keeps the bounds of what shows of that box.
    """
    origin, extent = np.array(place[:2]), np.array(place[2:])
    left, top, right, bottom = (np.reshape(mark.xyxy, (2, 2)) * extent + origin).round().ravel()
    x, y = int(left), int(top)
    mask = np.full((max(1, int(bottom) - y), max(1, int(right) - x)), not mark.polygons, np.uint8)
    for polygon in mark.polygons:
        points = np.reshape(polygon, (-1, 2)) * extent + origin - (x + 0.5, y + 0.5)
        cv2.fillPoly(mask, [(points * 16).round().astype(np.int32)], 1, shift=4)
    there, own = overlap(x, y, mask.shape, taken.shape)
    shown, area = mask[own] & ~taken[there], np.count_nonzero(mask)
    if np.count_nonzero(shown) < max(1, LEAST_KEPT * area):
        return None
    corner = there[1].start, there[0].start
    box, shown = cropped(shown, *corner)
    return Label(
        category,
        bounds_of(np.ascontiguousarray(mask[own]), *corner) if whole else box,
        shown if mark.polygons else None,
        box[:2],
        round(np.count_nonzero(shown) / area, 3),
        mask[own].shape != mask.shape,
        crowd=mark.crowd,
    )
