"""Turning and zooming a real photo, so that the many scenes on it show its objects in new ways."""

import math
import random
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.scenes.scene import GREY
from gddne.runtime.scenes.style import Style

TURN_CHANCE = 0.7
LOG_ZOOM = -0.1, 0.3  # mostly in, which leaves less of the corners empty


def turned(
    image: np.ndarray, labels: Iterable[Label], style: Style, rng: random.Random
) -> tuple[np.ndarray, list[Label]]:
    """The labels need masks, since a box around a turned box is loose."""
    # Its objects stand as they should already, so only the width of the range of rotations counts.
    most = 180 if rng.random() < style.any_way_up else (style.rotation[1] - style.rotation[0]) / 2
    middle = (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2
    angle, zoom = rng.uniform(-most, most), math.exp(rng.uniform(*LOG_ZOOM))
    warp = cv2.getRotationMatrix2D(middle, angle, zoom)
    masks = ((label, label.region().warped(warp)) for label in labels)
    moved = [
        replace(label, xyxy=mask.bounds, mask=mask, roll=None, rotation=None)
        for label, mask in masks
        if mask.area
    ]
    return cv2.warpAffine(image, warp, image.shape[1::-1], borderValue=(GREY,) * 3), moved
