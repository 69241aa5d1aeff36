"""Optical flow between two pictures of one size."""

from collections.abc import Sequence

import cv2
import numpy as np


def flow_between(first: np.ndarray, second: np.ndarray, finest: int = 0) -> np.ndarray:
    """(H, W, 2): how far each pixel of one RGB picture has moved in the other, across and down.

    Each step of `finest` halves the size at which that is found.
    """
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(finest)
    return flow.calc(*(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (first, second)), None)


def aligned(
    fixed: np.ndarray, moving: np.ndarray, planes: Sequence[np.ndarray], finest: int
) -> list[np.ndarray]:
    """Planes that go with the picture `moving`, as they would lie in the picture `fixed`."""
    source = np.indices(fixed.shape[1::-1], np.float32).T + flow_between(fixed, moving, finest)
    return [
        cv2.remap(each, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for each in planes
    ]
