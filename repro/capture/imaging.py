"""Operations on pictures that the other modules share: warps, filters and optical flow."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gddne.runtime.images import reduced

EXPOSURE_OFFSET = 8.0  # levels added to both sides of a ratio, so that black has one too
FAR_WEIGHT = 0.01  # of distant values beside near ones, when a gap is filled in


def sampling_warp(
    image: np.ndarray, covers: ArrayLike, wanted: ArrayLike, size_wh: tuple[int, int]
) -> np.ndarray:
    """The inverse affine map that shows the box `wanted` at a size, from an image of `covers`."""
    (origin, end), (near, far) = np.reshape(covers, (2, 2)), np.reshape(wanted, (2, 2))
    density = np.divide(image.shape[1::-1], end - origin)
    step = (far - near) / size_wh * density
    return np.column_stack([np.diag(step), (near - origin) * density + step / 2 - 0.5])


def ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """A soft threshold, which goes from 0 at the first end to 1 at the second."""
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def local_range(image: np.ndarray, pixels: int) -> np.ndarray:
    """The largest less the smallest value within so many pixels: the morphological gradient."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, None, iterations=pixels)


def exposure_ratio(first: np.ndarray, second: np.ndarray, stride: int) -> float:
    """How much brighter the first picture is, from every `stride`th row and column."""
    above, below = (each[::stride, ::stride] + EXPOSURE_OFFSET for each in (first, second))
    return float(np.median(above / below))


def fill_in(values: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Each pixel's average of the known values near it, looking further where there are none."""
    weight = known.astype(np.float32)
    stack = cv2.merge([*(plane * weight for plane in cv2.split(values)), weight])
    near = blurred(stack, sigma)
    far = blurred(reduced(stack, max(8, round(max(known.shape) / sigma / 3))), sigma=1.2)
    far += 1e-4 * far.mean((0, 1))
    *sums, total = cv2.split(cv2.scaleAdd(cv2.resize(far, known.shape[::-1]), FAR_WEIGHT, near))
    return cv2.merge([plane / (total + 1e-12) for plane in sums])


def flow_between(first: np.ndarray, second: np.ndarray, finest: int = 0) -> np.ndarray:
    """(H, W, 2): how far each pixel of one RGB picture has moved in the other, across and down.

    Each step of `finest` halves the size at which that is found.
    """
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(finest)
    return flow.calc(*(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (first, second)), None)


def warped_by_flow(
    fixed: np.ndarray, moving: np.ndarray, planes: Sequence[np.ndarray], finest: int
) -> list[np.ndarray]:
    """Planes that go with the picture `moving`, as they would lie in the picture `fixed`."""
    source = np.indices(fixed.shape[1::-1], np.float32).T + flow_between(fixed, moving, finest)
    return [
        cv2.remap(each, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for each in planes
    ]
