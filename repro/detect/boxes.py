"""Arrays of boxes, as (N, 4): left, top, right and bottom."""

from collections.abc import Iterable

import numpy as np

from gddne.runtime.labels.label import Label


def boxes_of(labels: Iterable[Label]) -> np.ndarray:
    return np.reshape([label.xyxy for label in labels], (-1, 4)).astype(float)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def relative_sizes(labels: Iterable[Label], size_wh: tuple[int, int]) -> np.ndarray:
    """The root of each box's area, over the image's shorter side."""
    return np.sqrt(areas(boxes_of(labels))) / min(size_wh)


def intersections(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N, M): the area that each pair shares."""
    near, far = some[:, None, :2].clip(others[:, :2]), some[:, None, 2:].clip(max=others[:, 2:])
    return (far - near).clip(0).prod(2)


def pairwise_iou(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    shared = intersections(some, others)
    return shared / (areas(some)[:, None] + areas(others) - shared + 1e-9)
