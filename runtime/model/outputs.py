"""From a net's float outputs to an image with a matte."""

import math
from typing import NamedTuple

import cv2
import numpy as np

LEAST_DECIBELS, LEAST_IOU = 40.0, 0.99  # against float on the CPU, for a variant to be used
BLACK_LEVEL = 20  # of 255: the ripple that a net leaves on its black backdrop stays under this
FAINT = 12  # of 255: a predicted matte's ripple stays under this
SPECK = 0.02  # of the object's area: smaller islands are ripple, and smaller holes are dark print
_KERNEL = np.ones((3, 3), np.uint8)
_SNAP = np.arange(256, dtype=np.uint8)
_SNAP[:FAINT], _SNAP[-FAINT:] = 0, 255


class Outputs(NamedTuple):
    rgb: np.ndarray  # float (N, 3, H, W), the object on black in 0..1
    matte: np.ndarray | None = None  # float (N, 1, H, W)
    depth: np.ndarray | None = None  # float (N, 1, H, W), in 0..1


class Agreement(NamedTuple):
    """How close one way of running a model comes to another."""

    decibels: float
    matte_iou: float

    @property
    def good(self) -> bool:
        return self.decibels >= LEAST_DECIBELS and self.matte_iou >= LEAST_IOU

    def __str__(self) -> str:
        return f"{math.floor(10 * self.decibels) / 10} dB, matte IoU {self.matte_iou:.4f}"


def agreement(tried: Outputs, trusted: Outputs) -> Agreement:
    error = float(np.square(tried.rgb.clip(0, 1) - trusted.rgb.clip(0, 1)).mean())
    if tried.depth is not None and trusted.depth is not None:
        error = max(error, float(np.square(tried.depth - trusted.depth).mean()))
    first, second = (np.stack(to_rgba(outputs))[..., 3] > 127 for outputs in (tried, trusted))
    return Agreement(-10 * math.log10(error + 1e-20), iou(first, second))


def iou(first: np.ndarray, second: np.ndarray) -> float:
    either = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / either if either else 1.0


def to_rgba(outputs: Outputs) -> list[np.ndarray]:
    """Each view as premultiplied RGBA, uint8 (H, W, 4)."""
    views = []
    for index, rgb in enumerate(outputs.rgb):
        planes = [_bytes(plane) for plane in rgb]
        if outputs.matte is None:
            alpha = segment(cv2.max(cv2.max(planes[0], planes[1]), planes[2]))
        else:
            alpha = cv2.LUT(_bytes(outputs.matte[index, 0]), _SNAP)
        views.append(cv2.merge([*(cv2.min(plane, alpha) for plane in planes), alpha]))
    return views


def _bytes(plane: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(plane, 255, plane, 0, 0, dtype=cv2.CV_8U)  # rounds and saturates


def segment(brightness: np.ndarray) -> np.ndarray:
    """The paper's stage 3: a matte from the image alone. It loses black parts at the outline."""
    mask = cv2.morphologyEx((brightness > BLACK_LEVEL).view(np.uint8), cv2.MORPH_CLOSE, _KERNEL)
    least = SPECK * cv2.countNonZero(mask)
    for _ in ("islands", "holes"):
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
        specks = stats[:, cv2.CC_STAT_AREA] < least
        mask = ((pieces == 0) | specks[pieces]).view(np.uint8)
    # On the rim, coverage is the pixel's brightness over that of the object just inside it.
    rim = cv2.divide(brightness, cv2.dilate(brightness, _KERNEL), scale=255) * mask
    return cv2.max(rim, cv2.erode(mask, _KERNEL) * 255)
