"""The paper's six transforms (section II.A), as the vector t and as exact image operations.

t is shift x, shift y (shares of the side), log zoom, log stretch x, log stretch y, rotation
(radians, counter-clockwise), log brightness, log saturation. All zeros changes nothing.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

KINDS = ("shift", "zoom", "stretch", "rotation", "brightness", "saturation")
COMBINATIONS = [chosen for count in range(3) for chosen in combinations(KINDS, count)]  # 22
MAX_SHIFT, MAX_ZOOM, MAX_STRETCH, MAX_ROTATION = 0.1, 1.35, 1.1, math.radians(12)
DIMMEST, BRIGHTEST = 0.35, 3.0  # for saturation too
# The share of the side that a view may take so that no pair of transforms pushes it out.
# The worst pair is zoom and shift; one pixel in 128 is spared for the soft edge.
FILL = (1 - 2 * MAX_SHIFT - 2 / 128) / MAX_ZOOM
LUMA = np.array([0.299, 0.587, 0.114])


class Transform(NamedTuple):
    """The vector t, by name."""

    shift_x: float = 0
    shift_y: float = 0
    log_zoom: float = 0
    log_stretch_x: float = 0
    log_stretch_y: float = 0
    rotation_radians: float = 0
    log_brightness: float = 0
    log_saturation: float = 0


COLUMNS = Transform._fields


def draw_transform(kinds: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """A random t that applies these transforms and no others."""
    t = np.zeros(8, np.float32)
    for kind in kinds:
        match kind:
            case "shift":
                t[rng.integers(2)] = rng.uniform(-MAX_SHIFT, MAX_SHIFT)
            case "zoom":
                t[2] = math.log(rng.uniform(1, MAX_ZOOM))
            case "stretch":
                t[3 + rng.integers(2)] = math.log(rng.uniform(1, MAX_STRETCH))
            case "rotation":
                t[5] = rng.uniform(-MAX_ROTATION, MAX_ROTATION)
            case _:
                t[6 + (kind == "saturation")] = rng.uniform(math.log(DIMMEST), math.log(BRIGHTEST))
    return t


def transforms_in_turn(indices: np.ndarray, seed: int) -> np.ndarray:
    """The t of each index of an endless sequence that cycles through the 22 combinations."""
    rngs = (np.random.default_rng([seed, index]) for index in indices)
    kinds = (COMBINATIONS[index % len(COMBINATIONS)] for index in indices)
    return np.array(list(map(draw_transform, kinds, rngs)), np.float32).reshape(-1, 8)


def linear_part(t: Transform, scale: float) -> tuple[float, float, float, float]:
    """Zoom and stretch, then rotation, as the rows of a 2 x 2 matrix."""
    wide, tall = (scale * math.exp(t.log_zoom + log) for log in (t.log_stretch_x, t.log_stretch_y))
    cos, sin = math.cos(t.rotation_radians), math.sin(t.rotation_radians)
    return wide * cos, tall * sin, -wide * sin, tall * cos


_GREY = np.tile(LUMA, (3, 1))
_CHROMA = np.eye(3) - _GREY


def colour_matrix(t: Transform) -> np.ndarray:
    """t's brightness and saturation, as a 3 x 3 matrix on RGB."""
    return math.exp(t.log_brightness) * (_GREY + math.exp(t.log_saturation) * _CHROMA)


def apply_transform(on_black: np.ndarray, t: np.ndarray, fill: float = FILL) -> np.ndarray:
    """t(x * s) of formula 1: a square premultiplied RGBA view, with its margin, transformed."""
    side, vector = len(on_black), Transform(*t.tolist())
    linear = np.reshape(linear_part(vector, fill), (2, 2))
    centre = np.full(2, (side - 1) / 2)
    warp = np.column_stack([linear, centre + t[:2] * side - linear @ centre])
    zoom = fill * math.exp(vector.log_zoom)
    if zoom < 1:  # shrinking aliases without this
        on_black = cv2.GaussianBlur(on_black, (3, 3), 0.35 * math.sqrt(zoom**-2 - 1))
    warped = cv2.warpAffine(on_black, warp, (side, side), flags=cv2.INTER_LINEAR)
    if not (vector.log_brightness or vector.log_saturation):
        return warped
    alpha = cv2.extractChannel(warped, 3)
    planes = cv2.split(
        cv2.transform(cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB), colour_matrix(vector))
    )
    return cv2.merge([*(cv2.min(plane, alpha) for plane in planes), alpha])  # white is the alpha


def without_margin(on_black: np.ndarray, fill: float) -> np.ndarray:
    """Back in the capture's frame, where all errors are measured."""
    side = len(on_black)
    offset = (side - 1) / 2 * (1 - 1 / fill)
    warp = np.array([[1 / fill, 0, offset], [0, 1 / fill, offset]])
    return cv2.warpAffine(on_black, warp, (side, side), flags=cv2.INTER_CUBIC)
