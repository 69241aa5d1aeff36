"""The moments at which a filmed turn changes its speed or its direction.

Azimuths come from the clock, so no such moment may lie within the turn that is used.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.signal import find_peaks
from scipy.spatial.distance import cdist

from gddne.repro.capture.imaging import blurred, flow_between
from gddne.runtime.images import resized

STEADINESS_SIDE = 96
VECTOR_SIDE = 32  # of a picture that is compared with others as one vector
STEP_PIXELS = 1.5  # that the surface moves between two compared frames: some 3 degrees
FEWEST_STEPS = 40  # into which a clip is divided, however slowly it turns
SPAN = 3  # steps on either side of a moment, that are compared
SPEED_FLOOR = 0.1  # of the usual speed, on top of which two are compared
MOST_SPEED_CHANGE = 2.1  # slow motion is 4 or 8 times slower
# Shares of that limit's logarithm, by which the change must last, and show all over the object.
LASTING_SHARE, ALL_OVER_SHARE = 0.7, 0.25
ACTIVE_SHARE, FASTEST_SHARE = 0.3, 0.1  # of the pixels: those that change most
RETRACED_STEPS = 10  # before a moment, whose views are looked for after it
STANDSTILL = 0.1  # distance between two views, over the usual one at that lag
MOST_RETRACED = 0.15  # distance to the view's repeat, over what turning on would give
LEAST_FLOWING_BACK = 0.7  # share of the surface


class Break(NamedTuple):
    earliest: float  # seconds
    latest: float
    what: str

    @property
    def middle(self) -> float:
        return (self.earliest + self.latest) / 2


def find_breaks(pictures: Sequence[np.ndarray], seconds: np.ndarray) -> list[Break]:
    """From RGB pictures of the part of the frame that moves, and when each was filmed."""
    views = [resized(picture, (STEADINESS_SIDE, STEADINESS_SIDE)) for picture in pictures]
    stride = _stride(views)
    views, seconds = views[::stride], seconds[::stride]
    if len(views) <= 2 * SPAN + 1:
        return []
    found = [(step, "turns back") for step in _reversals(views)]
    found += [(step, "changes its speed") for step in _speed_changes(views, seconds)]
    return [Break(seconds[step - 1], seconds[step + 1], what) for step, what in found]


def _stride(views: Sequence[np.ndarray]) -> int:
    """How many views make a step, in which the surface moves by STEP_PIXELS."""
    stride = 1
    while stride < len(views) // FEWEST_STEPS:
        starts = np.linspace(0, len(views) - stride - 1, 12).astype(int)
        shift = np.median([_shift(views[start], views[start + stride]) for start in starts])
        if shift >= STEP_PIXELS:
            break
        stride = max(stride + 1, min(2 * stride, int(stride * STEP_PIXELS / (shift + 1e-9))))
    return stride


def _speed_changes(views: Sequence[np.ndarray], seconds: np.ndarray) -> list[int]:
    """The steps at which the speed changes suddenly, lastingly and all over the object.

    A flat side seen face on slows the picture only briefly, and a handle moves only a part of it.
    """
    times = np.maximum(np.diff(seconds), 1e-3)
    # Flow errs on plain surfaces, and how fast a picture changes depends on its print.
    soft = np.array([blurred(view.astype(np.float32), sigma=2.5) for view in views])
    rates = abs(np.diff(soft, axis=0)).max(3) / times[:, None, None]
    speeds = np.sqrt([_shift(*pair) for pair in pairwise(views)] / times * rates.mean((1, 2)))
    floor, most = SPEED_FLOOR * np.median(speeds) + 1e-9, np.log(MOST_SPEED_CHANGE)

    def change(step: int, reach: int) -> float:
        before, after = speeds[max(step - reach, 0) : step], speeds[step + 1 : step + 1 + reach]
        return float(np.log((np.median(after) + floor) / (np.median(before) + floor)))

    def change_all_over(step: int) -> float:
        before, after = rates[step - SPAN : step].mean(0), rates[step + 1 :][:SPAN].mean(0)
        where = _top_share(np.minimum(before, after), ACTIVE_SHARE)
        return float(np.median(np.log((after[where] + 1e-3) / (before[where] + 1e-3))))

    sudden = np.pad([change(step, SPAN) for step in range(SPAN, len(speeds) - SPAN)], SPAN)
    long_reach = max(4 * SPAN, len(speeds) // 5)
    return [
        step
        for step in _peaks(abs(sudden), most)
        if np.sign(sudden[step]) * change(step, long_reach) > LASTING_SHARE * most
        and np.sign(sudden[step]) * change_all_over(step) > ALL_OVER_SHARE * most
    ]


def _reversals(views: Sequence[np.ndarray]) -> list[int]:
    """The steps at which the clip turns back: earlier views come again, in reverse order."""
    vectors = np.array([resized(view, (VECTOR_SIDE, VECTOR_SIDE)).ravel() for view in views], float)
    distance = cdist(vectors, vectors, "sqeuclidean")
    lags = range(RETRACED_STEPS // 2, min(RETRACED_STEPS, len(views) // 4) + 1)
    usual = {lag: np.median(distance.diagonal(lag)) + 1e-9 for lag in lags}
    retraced = np.zeros(len(views))
    for step in range(lags[-1], len(views) - lags[-1]) if lags else ():
        shares = [
            distance[step - lag, step + lag // 2 : step + 2 * lag + 1].min()
            / (min(usual[lag], distance[step - lag, step]) + 1e-9)
            for lag in lags
            if distance[step - lag, step] > STANDSTILL * usual[lag]
        ]
        around = views[step - SPAN : step + SPAN + 1 : SPAN]
        if shares and np.median(shares) < MOST_RETRACED and _flows_back(*around):
            retraced[step] = 1 - np.median(shares)
    return _peaks(retraced, 1 - MOST_RETRACED)


def _flows_back(before: np.ndarray, view: np.ndarray, after: np.ndarray) -> bool:
    """An outline widens and narrows again in any turn, but the surface within it moves on."""
    where = _top_share(_difference(view, before), ACTIVE_SHARE)
    back, on = (flow_between(view, other)[where] for other in (before, after))
    return bool(np.mean((back * on).sum(1) > 0) > LEAST_FLOWING_BACK)


def _shift(first: np.ndarray, second: np.ndarray) -> float:
    """How many pixels the faster of the changing edges move."""
    where = _top_share(_difference(first, second), FASTEST_SHARE)
    return float(np.median(np.hypot(*flow_between(first, second)[where].T)))


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.absdiff(first, second).max(2), (3, 3))


def _top_share(values: np.ndarray, share: float) -> np.ndarray:
    return values >= np.quantile(values, 1 - share)


def _peaks(values: np.ndarray, least: float) -> list[int]:
    return (find_peaks(np.pad(values, 1), least, distance=2 * SPAN)[0] - 1).tolist()
