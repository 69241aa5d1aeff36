"""Finding one full turn in a clip, from when its thumbnails move and when they repeat."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.steadiness import VECTOR_SIDE, Break, find_breaks
from gddne.repro.capture.footage.video import FEWEST_FRAMES, VideoScan
from gddne.repro.capture.imaging import exposure_ratio
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

LEAST_MOTION = 3.0  # levels by which some pixels must swing
# A pixel's swing is this percentile of its distances from its median, in so many thumbnails.
SWING_PERCENTILE, SWING_THUMBNAILS = 85, 60
MOVING_SWING = 0.25  # of the largest swing, that a pixel of the moving part has
# The table is idle in those of so many steps that change by under a share of this percentile.
MOVING_STEPS, MOVING_CHANGE, BRISK_PERCENTILE = 150, 0.04, 80
MOST_TICKS = 1200  # evenly spaced moments, each of which is compared with all the others
LEAST_REPEATED = 0.03  # of a turn that must be filmed twice
SHORTEST_LAG = 6  # ticks
DIP_DIVISOR = 8  # a dip in the scores is the lowest within an eighth of its lag
# A lag's score is the distance between views so far apart, over that between unrelated views.
REPEAT_SCORE, REPEAT_SCORE_IN_A_STRETCH, CHANGED_SCORE = 0.15, 0.03, 0.4
SCORE_NOISE = 0.005
SCORE_PERCENTILE = 20  # not the median: a hand at the switch may spoil most of the overlap
TICK_ALLOWANCE = 0.2  # of one tick's score, since a repeat may fall between two frames
FROZEN_CHANGE = 0.02  # of the usual change in a tick
MOST_FROZEN = 0.02  # share of a turn
OPENING_TICKS = 10  # idle ones, which show where the table stood
AS_ALIKE, ALIKE_NOISE = 1.3, 0.01  # times the least and the median distance to the opening
GIVE_PERIOD = "pass --turn-seconds with the time that one turn takes"


@dataclass(frozen=True)
class Turn:
    """In seconds of the clip."""

    period: float
    start: float  # of the turn that is used
    origin: float  # when the table is where it stood as filming began: azimuth 0

    def pick(self, seconds: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of at most `most` frames evenly spaced over the turn, and their azimuths."""
        numbers = np.flatnonzero((seconds >= self.start) & (seconds < self.start + self.period))
        if len(numbers) > most:
            wanted = self.start + self.period * np.arange(most) / most
            numbers = np.unique(np.interp(wanted, seconds[numbers], numbers).round().astype(int))
        return numbers, (seconds[numbers] - self.origin) / self.period * 360 % 360


def find_turn(path: Path, clip: VideoScan, period: float | None, start: float | None) -> Turn:
    """Time the turn. `period` and `start` are the user's, and replace what would be measured."""
    seconds = clip.seconds[list(clip.thumbnails)]
    pictures = _moving_part(list(clip.thumbnails.values()))
    small = (resized(picture, (VECTOR_SIDE, VECTOR_SIDE)) for picture in pictures)
    vectors = np.array([cv2.GaussianBlur(each, (3, 3), 0).ravel() for each in small])
    first, last = 0.0, float(clip.seconds[-1])
    tick = max(float(np.median(np.diff(seconds))), last / MOST_TICKS, 1e-3)
    changes = bool(pictures) and vectors.std(0).max() > LEAST_MOTION / 2  # not just a codec's noise
    if not changes and period is None:
        raise GddneError(
            path,
            "nothing in it changes: the table stands still, or the object is too symmetric to time",
            f"If it does turn, {GIVE_PERIOD}.",
        )
    if changes:
        distance = _distances(_at_even_times(vectors, seconds, tick))
        moving = _moving(distance)
        first, last = np.flatnonzero(moving)[[0, -1]] * tick
        if period is None:
            breaks = find_breaks([cv2.convertScaleAbs(each) for each in pictures], seconds)
            lag, begin = _steady_repeat(path, distance, moving, tick, breaks)
            period, start = lag * tick, begin * tick if start is None else start
    assert period is not None
    if start is None:
        first, last = (first, last) if last - first >= period else (0, clip.seconds[-1])
        start = max(0, (first + last - period) / 2)
    if start + period > clip.seconds[-1] + 2 * tick:
        raise GddneError(
            path,
            f"it ends at {clip.seconds[-1]:.1f} s, within the {period:.1f} s from {start:.1f} s",
            "Mend --turn-seconds or --turn-starts, or film more than a full turn.",
        )
    if changes:
        first = _origin_tick(distance, moving, start / tick, period / tick) * tick
    return Turn(float(period), float(start), float(first))


def _origin_tick(distance: np.ndarray, moving: np.ndarray, start: float, period: float) -> int:
    """The moment of the turn that looks like the opening. Of several, the one that timing expects.

    Timing alone would count a hand at the switch, or the motor's run-up, as turning.
    """
    opening = np.append(np.flatnonzero(~moving[: int(start)])[:OPENING_TICKS], 0)
    moments = np.arange(int(start), min(int(start + period) + 2, len(distance)))
    unlike = distance[np.ix_(opening, moments)].min(0)
    alike = moments[unlike <= AS_ALIKE * unlike.min() + ALIKE_NOISE * np.median(unlike)]
    expected = moving.argmax()
    return int(min(alike, key=lambda at: abs((at - expected + period / 2) % period - period / 2)))


def _moving_part(thumbnails: list[np.ndarray]) -> list[np.ndarray]:
    """The box of each thumbnail in which the picture keeps changing, if any, at one exposure."""
    some = slice(None, None, len(thumbnails) // SWING_THUMBNAILS + 1)
    few = np.array(thumbnails[some], np.float32)
    usual = np.median(few, 0)
    gains = np.array([exposure_ratio(each, usual, stride=8) for each in thumbnails], np.float32)
    few /= gains[some, None, None, None]
    swing = np.percentile(abs(few - usual).max(-1), SWING_PERCENTILE, axis=0).astype(np.float32)
    swing = cv2.medianBlur(swing, 3) - np.median(swing)
    if swing.max() < LEAST_MOTION:
        return []
    box = Box.around(swing > MOVING_SWING * swing.max()).grown(2, Box.whole(swing))
    return [box.crop(each) / gain for each, gain in zip(thumbnails, gains)]


def _at_even_times(vectors: np.ndarray, seconds: np.ndarray, tick: float) -> np.ndarray:
    place = np.interp(np.arange(0, seconds[-1] + tick / 2, tick), seconds, np.arange(len(seconds)))
    before = np.minimum(place.astype(int), len(seconds) - 2)
    share = (place - before)[:, None].astype(np.float32)
    return vectors[before] * (1 - share) + vectors[before + 1] * share


def _distances(vectors: np.ndarray) -> np.ndarray:
    """(N, N) squared distances. A matrix product is some 30 times faster here than `cdist`."""
    vectors = vectors - vectors.mean(0)
    products = vectors @ vectors.T
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def _moving(distance: np.ndarray) -> np.ndarray:
    """Whether the picture changes both before and after each moment."""
    reach = max(1, len(distance) // MOVING_STEPS)
    change = distance.diagonal(reach)
    brisk = change > MOVING_CHANGE * np.percentile(change, BRISK_PERCENTILE)
    still = np.zeros(reach, bool)
    moving = np.concatenate([brisk, still]) & np.concatenate([still, brisk])
    return moving if moving.any() else ~moving


def _steady_repeat(
    path: Path, distance: np.ndarray, moving: np.ndarray, tick: float, breaks: list[Break]
) -> tuple[float, float]:
    """The lag and start, in ticks, of a repeat with no break in it. It may lie between breaks."""
    seconds, faults = np.arange(len(distance)) * tick, []
    ends = [0.0, *sorted(each.middle for each in breaks), np.inf]
    stretches = sorted(pairwise(ends), key=lambda pair: pair[0] - pair[1]) if breaks else []
    for since, until in [(0.0, np.inf), *stretches]:
        usable = moving & (seconds >= since) & (seconds <= until)
        if np.count_nonzero(usable) < FEWEST_FRAMES:
            continue
        try:
            # A stretch may well be short of a turn, and like sides would then pass for one.
            tolerance = REPEAT_SCORE if (since, until) == (0, np.inf) else REPEAT_SCORE_IN_A_STRETCH
            lag, begin = _repeat(path, distance, usable, tick, tolerance)
        except GddneError as fault:
            faults.append(fault)
            continue
        if not _within(breaks, begin * tick, (begin + lag) * tick):
            return lag, begin
    if found := _within(breaks, *seconds[moving][[0, -1]]):
        raise GddneError(
            path,
            f"it {found[0].what} at {found[0].middle:.1f} s, and holds no full turn at one speed",
            "Film a turn and a half one way, and not in slow motion. If the table did turn"
            f" steadily, {GIVE_PERIOD}.",
        )
    raise faults[0] if faults else _no_full_turn(path)


def _within(breaks: list[Break], since: float, until: float) -> list[Break]:
    return [each for each in breaks if since < each.earliest and each.latest < until]


def _no_full_turn(path: Path) -> GddneError:
    return GddneError(
        path,
        "it never comes back to an earlier view, so it holds less than a full turn",
        f"Film about a turn and a half, with the camera fixed. If it is whole, {GIVE_PERIOD}.",
    )


def _repeat(
    path: Path, distance: np.ndarray, moving: np.ndarray, tick: float, tolerance: float
) -> tuple[float, float]:
    """The shortest lag that scores about as well as the best one, and where that turn starts."""
    unrelated = np.median(distance[np.ix_(moving, moving)]) + 1e-9

    def pairs(lag: int) -> np.ndarray:
        return np.flatnonzero(moving[:-lag] & moving[lag:])

    score = np.full(len(distance), np.inf)
    for lag in range(1, len(distance)):
        if len(both := pairs(lag)) >= max(2, LEAST_REPEATED * lag):
            score[lag] = np.percentile(distance[both, both + lag], SCORE_PERCENTILE) / unrelated
    dips = []
    # The view must have changed for several ticks on end, since a lamp's flicker repeats too.
    has_left = minimum_filter1d(score[1:], 5) > CHANGED_SCORE
    for lag in range(max(int(np.argmax(has_left)) + 2, SHORTEST_LAG), len(distance) - 1):
        near = score[max(1, lag - lag // DIP_DIVISOR) : lag + lag // DIP_DIVISOR + 2]
        if score[lag] == near.min() and np.isfinite(score[lag - 1 : lag + 2]).all():
            both = pairs(lag + 1)
            both = both[distance[both, both + lag] <= 4 * score[lag] * unrelated + 1e-6]
            if not len(both):
                continue
            low, mid, high = (distance[both, both + lag + d] / unrelated for d in (-1, 0, 1))
            shift = np.clip((low - high) / (2 * np.maximum(low - 2 * mid + high, 1e-9)), -1, 1)
            depth = max(np.median(mid - (low - high) * shift / 4), 0)  # each parabola's vertex
            dips.append((depth, lag + np.median(shift), both))
    best = min((depth for depth, _, _ in dips), default=np.inf)
    if best > tolerance + TICK_ALLOWANCE * min(score[1], 1):
        raise _no_full_turn(path)
    as_good = 2 * best + SCORE_NOISE + TICK_ALLOWANCE / 2 * score[1]
    _, period, starts = next(dip for dip in dips if dip[0] <= as_good)

    def pause(begin: int) -> np.ndarray:
        return np.flatnonzero(~moving[begin : begin + int(period)]) + begin

    middle = np.median(starts)
    begin = min(starts, key=lambda begin: (len(pause(begin)), abs(begin - middle)))
    change = np.pad(distance.diagonal(1), (0, 1))
    frozen = [i for i in pause(begin) if change[i] < FROZEN_CHANGE * np.median(change[moving])]
    if len(frozen) > 2 + MOST_FROZEN * period:
        raise GddneError(
            path,
            f"the picture stands still at {frozen[0] * tick:.1f} s, in the middle of the turn",
            f"Film an unbroken turn. If that side of the object is merely plain, {GIVE_PERIOD}.",
        )
    return period, begin
