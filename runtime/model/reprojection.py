"""Where each pixel of a view lies in the photos that were taken from near it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.model.cameras import Camera, matrices, pixel_grid, rotations, to_pixels

# How far behind a photo's surface a point is still shown by it, and where it is wholly hidden.
SHOWN, HIDDEN = 0.03, 0.08
OFF_THE_OBJECT = -3.0  # a depth in front of everything, so that the photo shows nothing there
SEEN_GAP = 1.5  # pixels past the outline to which a photo's depth goes on
STEEPEST = 3.0  # a slope of the depth; a steeper one is a step from one surface to another
LEAST_DENSITY, LEAST_TRUST = 0.05, 1e-3


class Source(NamedTuple):
    """One photo, as a view uses it."""

    photo: int
    radians: float  # between the two cameras
    at: np.ndarray  # (H, W, 2): each pixel's place in the photo, in pixels of its depth
    trust: np.ndarray  # (H, W): 1 where the photo shows the surface as well as the view does


def slopes(depth: np.ndarray, scale: float) -> np.ndarray:
    """(H, W, 2): how the depth rises to the right and downwards, under a camera of this scale."""
    unit = len(depth) / 2 * scale / 8
    return cv2.merge([cv2.Sobel(depth, -1, *way, scale=unit) for way in ((1, 0), (0, 1))])


def sample(image: np.ndarray, at: np.ndarray, quality: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(image, at, None, quality, borderMode=cv2.BORDER_REPLICATE)


class Reprojector:
    def __init__(self, cameras: np.ndarray, depths: Sequence[np.ndarray]) -> None:
        """The photos' cameras, and the depth that each sees, or OFF_THE_OBJECT."""
        self.depths, self.ways = depths, rotations(cameras)[:, 2]
        self.matrices = to_pixels(len(depths[0])) @ matrices(cameras)

    def sources(
        self, camera: np.ndarray, depth: np.ndarray, least_radians: float = 0
    ) -> Iterator[Source]:
        """Nearest first."""
        ways = self.ways @ rotations(camera[None])[0].T
        back = np.linalg.inv(to_pixels(len(depth)) @ matrices(camera[None])[0])
        points = cv2.merge([pixel_grid(len(depth)), depth])
        slope = slopes(depth, Camera(*camera).scale).clip(-STEEPEST, STEEPEST)
        for photo in np.argsort(-ways[:, 2]).tolist():
            right, down, away = ways[photo]
            if (radians := math.acos(np.clip(away, -1, 1))) < least_radians:
                continue
            x, y, own = cv2.split(cv2.perspectiveTransform(points, self.matrices[photo] @ back))
            at = cv2.merge([x, y])
            behind = own - sample(self.depths[photo], at)
            shows = ((HIDDEN - behind) / (HIDDEN - SHOWN)).clip(0, 1)
            # The photo's pixels for each of the view's.
            density = cv2.transform(slope, np.array([[-right, -down, away]])).clip(LEAST_DENSITY, 1)
            yield Source(photo, radians, at, shows * density + LEAST_TRUST)
