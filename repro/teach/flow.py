"""The teacher that warps filmed views by optical flow: along each ring, then between the rings.

Each pixel follows the flow to its two neighbouring views. A turn is rigid, so the pixel's path is
an arc, whose curvature comes from the two views beyond. The direction of the turn never enters.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import groupby

import cv2
import numpy as np

from gddne.repro.capture.views import Views
from gddne.repro.teach.field import on_black, to_field
from gddne.runtime.model.poses import MAX_RING_GAP, rings_of, widest_step

SAME = 0.02  # degrees within which a view is taken as it is
CLOSE = 1.5  # degrees across which blending two fields is as good as warping them
GREY_WEIGHTS = np.array([0.33, 0.45, 0.22], np.float32)


@cache
def _grid(side: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(side), np.arange(side))).astype(np.float32)


def _warped(image: np.ndarray, offsets: np.ndarray, quality: int = cv2.INTER_LINEAR) -> np.ndarray:
    at = _grid(len(image)) + offsets
    return cv2.remap(image, at, None, quality, borderMode=cv2.BORDER_REPLICATE)


def _inverse(motion: np.ndarray) -> np.ndarray:
    """For each pixel, the offset to where it came from under this forward motion."""
    offsets = -motion
    for _ in range(4):
        offsets = -_warped(motion, offsets)
    return offsets


def _matchable(field: np.ndarray) -> np.ndarray:
    """A grey image in which even a black object stands out from its surroundings."""
    rgba = np.clip(field, 0, 1)
    return cv2.convertScaleAbs(
        (rgba[..., :3] @ GREY_WEIGHTS * 0.67 + 0.33) * rgba[..., 3], alpha=230
    )


def _flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchSize(6 * max(len(first) // 128, 1))
    search.setPatchStride(2 * max(len(first) // 128, 1))
    search.setGradientDescentIterations(16)
    search.setVariationalRefinementIterations(10)
    search.setVariationalRefinementAlpha(25)
    return search.calc(_matchable(first), _matchable(second), None)


class FlowTeacher:
    def __init__(self, keys: Views) -> None:
        self.keys, self.rings = keys, rings_of(keys.poses)

    def fields_at(self, poses: np.ndarray) -> Iterator[np.ndarray]:
        rings, heights = list(map(self._arc, self.rings.values())), np.array(list(self.rings))
        for azimuth, column in groupby(poses, key=lambda pose: pose[0]):
            stack = [ring.at(azimuth) for ring in rings]
            upwards = Arc(heights, stack.__getitem__, MAX_RING_GAP, loops=False)
            yield from (upwards.at(elevation) for _, elevation in column)

    def _arc(self, ring: np.ndarray) -> Arc:
        turn, rgba = self.keys.azimuth[ring], self.keys.rgba
        return Arc(turn, lambda at: to_field(rgba[ring[at]]), widest_step(turn), loops=True)


class Arc:
    """Fields at rising angles. Gaps wider than `widest` were not filmed, and are not bridged."""

    def __init__(
        self, angles: np.ndarray, field: Callable[[int], np.ndarray], widest: float, loops: bool
    ) -> None:
        self.count, self.widest = len(angles), widest
        self.first = 2 if loops else 0  # a loop gets two more views at each end
        laps, self.views = np.divmod(np.arange(-self.first, len(angles) + self.first), len(angles))
        self.angles = angles[self.views] + 360 * laps
        # Callers walk along the arc, so a few neighbours are all that is worth keeping.
        fields = lru_cache(8)(field)
        self.field = lambda index: fields(int(self.views[index]))
        self.flow = lru_cache(12)(lambda start, end: _flow(self.field(start), self.field(end)))

    def at(self, angle: float) -> np.ndarray:
        nearest = int(np.abs(self.angles - angle).argmin())
        after = int(np.searchsorted(self.angles, angle))
        if abs(self.angles[nearest] - angle) < SAME or not self._bridged(after - 1, after):
            return self.field(nearest)
        before = after - 1
        gap = self.angles[after] - self.angles[before]
        share = float((angle - self.angles[before]) / gap)
        if gap <= CLOSE:
            return cv2.addWeighted(self.field(before), 1 - share, self.field(after), share, 0)
        # What one neighbour hides the other may show, so each offers a guess, and at each pixel
        # the guess whose two sources agree better counts for more.
        (first, trust), (second, other) = (
            self._guess(before, after, share),
            self._guess(after, before, 1 - share),
        )
        return first + (second - first) * (other / (trust + other))[..., None]

    def _bridged(self, start: int, end: int) -> bool:
        inside = min(start, end) >= 0 and max(start, end) < len(self.angles)
        return inside and SAME < abs(self.angles[end] - self.angles[start]) <= self.widest

    def _curvature(self, index: int) -> np.ndarray | None:
        """Half of each pixel's acceleration at a view, in pixels a square degree."""
        if not (self._bridged(index, index - 1) and self._bridged(index, index + 1)):
            return None
        back, on = (float(step) for step in np.diff(self.angles[index - 1 : index + 2]))
        if max(back, on) > 3 * min(back, on):  # the short step's noise would swamp it
            return None
        speed_change = self.flow(index, index - 1) / back + self.flow(index, index + 1) / on
        near = np.clip(self.field(index)[..., 3] + 1, 1e-3, 1)
        sigma = len(near) / 64
        smoothed = cv2.GaussianBlur(speed_change / (back + on) * near[..., None], (0, 0), sigma)
        return smoothed / cv2.GaussianBlur(near, (0, 0), sigma)[..., None]

    def _guess(self, start: int, end: int, share: float) -> tuple[np.ndarray, np.ndarray]:
        """The view `share` of the way to `end`, by the flow from `start`, and its trust."""
        flow, curvature = self.flow(start, end), self._curvature(start)
        if curvature is None and (curvature := self._curvature(end)) is not None:
            curvature = _warped(curvature, flow)
        motion = share * flow
        if curvature is not None:
            gap = float(self.angles[end] - self.angles[start])
            motion += share * (share - 1) * gap**2 * curvature
        back = _inverse(motion)
        near = _warped(self.field(start), back, cv2.INTER_CUBIC)
        far = _warped(self.field(end), back + _warped(flow, back), cv2.INTER_CUBIC)
        apart = np.square(on_black(near) - on_black(far)) @ np.array([1, 1, 1, 0.3], np.float32)
        trust = 1 / (cv2.GaussianBlur(apart, (0, 0), len(near) / 32) + 1e-3)
        return cv2.addWeighted(near, 1 - share, far, share, 0), trust
