"""Finding one full turn in a clip, from when its thumbnails move and when they repeat."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.steadiness import Break, find_breaks
from gddne.repro.capture.footage.video import FEWEST_FRAMES, Survey
from gddne.repro.capture.imaging import exposure_ratio, resized
from gddne.runtime.errors import GddneError

LEAST_MOTION = 3.0  # levels by which some pixels must swing
LEAST_OVERLAP = 0.03  # of a turn that must be filmed twice
SAME_VIEW = 0.15  # of the distance between unrelated views
GIVE_PERIOD = "pass --turn-seconds with the time that one turn takes"


@dataclass(frozen=True)
class Turn:
    """In seconds of the clip."""

    period: float
    start: float  # of the turn that is used
    origin: float  # when the table is where it stood as filming began: azimuth 0

    def pick(self, seconds: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of at most `most` frames spread over the turn, and their azimuths."""
        numbers = np.flatnonzero((seconds >= self.start) & (seconds < self.start + self.period))
        if len(numbers) > most:
            wanted = self.start + self.period * np.arange(most) / most
            numbers = np.unique(np.interp(wanted, seconds[numbers], numbers).round().astype(int))
        return numbers, (seconds[numbers] - self.origin) / self.period * 360 % 360


def find_turn(path: Path, clip: Survey, period: float | None, start: float | None) -> Turn:
    """Time the turn. `period` and `start` are the user's, and replace what would be measured."""
    seconds = clip.seconds[list(clip.thumbnails)]
    pictures = _moving_part(list(clip.thumbnails.values()))
    looks = np.array([cv2.GaussianBlur(resized(x, (32, 32)), (3, 3), 0).ravel() for x in pictures])
    first, last = 0.0, float(clip.seconds[-1])
    tick = max(float(np.median(np.diff(seconds))), last / 1200, 1e-3)
    changes = bool(pictures) and looks.std(0).max() > LEAST_MOTION / 2  # not just a codec's noise
    if not changes and period is None:
        raise GddneError(
            path,
            "nothing in it changes: the table stands still, or the object is too symmetric to time",
            f"If it does turn, {GIVE_PERIOD}.",
        )
    if changes:
        distance = _distances(_at_even_times(looks, seconds, tick))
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
        first = _origin(distance, moving, start / tick, period / tick) * tick
    return Turn(float(period), float(start), float(first))


def _origin(distance: np.ndarray, moving: np.ndarray, start: float, period: float) -> int:
    """The moment of the turn that looks like the opening. Of several, the one that timing expects.

    Timing alone would count a hand at the switch, or the motor's run-up, as turning.
    """
    opening = np.append(np.flatnonzero(~moving[: int(start)])[:10], 0)
    moments = np.arange(int(start), min(int(start + period) + 2, len(distance)))
    unlike = distance[np.ix_(opening, moments)].min(0)
    alike = moments[unlike <= 1.3 * unlike.min() + 0.01 * np.median(unlike)]
    return int(
        min(alike, key=lambda at: abs((at - moving.argmax() + period / 2) % period - period / 2))
    )


def _moving_part(thumbnails: list[np.ndarray]) -> list[np.ndarray]:
    """The box of each thumbnail in which the picture keeps changing, if any, at one exposure."""
    some = slice(None, None, len(thumbnails) // 60 + 1)
    few = np.array(thumbnails[some], np.float32)
    usual = np.median(few, 0)
    gains = np.array([exposure_ratio(each, usual, stride=8) for each in thumbnails], np.float32)
    few /= gains[some, None, None, None]
    swing = np.percentile(abs(few - usual).max(-1), 85, axis=0).astype(np.float32)
    swing = cv2.medianBlur(swing, 3) - np.median(swing)
    if swing.max() < LEAST_MOTION:
        return []
    box = Box.around(swing > 0.25 * swing.max()).grown(2, Box.whole(swing))
    return [box.of(each) / gain for each, gain in zip(thumbnails, gains)]


def _at_even_times(looks: np.ndarray, seconds: np.ndarray, tick: float) -> np.ndarray:
    place = np.interp(np.arange(0, seconds[-1] + tick / 2, tick), seconds, np.arange(len(seconds)))
    before = np.minimum(place.astype(int), len(seconds) - 2)
    share = (place - before)[:, None].astype(np.float32)
    return looks[before] * (1 - share) + looks[before + 1] * share


def _distances(looks: np.ndarray) -> np.ndarray:
    """(N, N) squared distances."""
    looks = looks - looks.mean(0)
    products = looks @ looks.T
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def _moving(distance: np.ndarray) -> np.ndarray:
    """Whether the picture changes both before and after each moment."""
    reach = max(1, len(distance) // 150)
    change = distance.diagonal(reach)
    brisk = change > 0.04 * np.percentile(change, 80)
    still = np.zeros(reach, bool)
    moving = np.concatenate([brisk, still]) & np.concatenate([still, brisk])
    return moving if moving.any() else ~moving


def _steady_repeat(
    path: Path, distance: np.ndarray, moving: np.ndarray, tick: float, breaks: list[Break]
) -> tuple[float, float]:
    """A repeat with no break in it: in the whole clip, or else in a stretch between breaks."""
    seconds, faults = np.arange(len(distance)) * tick, []
    ends = [0.0, *sorted(each.middle for each in breaks), np.inf]
    stretches = sorted(pairwise(ends), key=lambda pair: pair[0] - pair[1]) if breaks else []
    for since, until in [(0.0, np.inf), *stretches]:
        usable = moving & (seconds >= since) & (seconds <= until)
        if np.count_nonzero(usable) < FEWEST_FRAMES:
            continue
        try:
            # A stretch may well be short of a turn, and like sides would then pass for one.
            tolerance = SAME_VIEW if (since, until) == (0, np.inf) else SAME_VIEW / 5
            lag, begin = _repeat(path, distance, usable, tick, tolerance)
        except GddneError as fault:
            faults.append(fault)
            continue
        if not _within(breaks, begin * tick, (begin + lag) * tick):
            return lag, begin
    for each in _within(breaks, *seconds[moving][[0, -1]]):
        raise GddneError(
            path,
            f"it {each.what} at {each.middle:.1f} s, and holds no full turn at one speed",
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
    """The shortest lag at which the clip repeats as well as it ever does, and where it does so."""
    unrelated = np.median(distance[np.ix_(moving, moving)]) + 1e-9

    def pairs(lag: int) -> np.ndarray:
        return np.flatnonzero(moving[:-lag] & moving[lag:])

    score = np.full(len(distance), np.inf)
    for lag in range(1, len(distance)):
        if len(both := pairs(lag)) >= max(2, LEAST_OVERLAP * lag):
            # Not the median: a hand at the switch may spoil most of what was filmed twice.
            score[lag] = np.percentile(distance[both, both + lag], 20) / unrelated
    dips = []
    has_left = minimum_filter1d(score[1:], 5) > 0.4  # for good: a lamp's flicker repeats too
    for lag in range(max(int(np.argmax(has_left)) + 2, 6), len(distance) - 1):
        near = score[max(1, lag - lag // 8) : lag + lag // 8 + 2]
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
    if best > tolerance + 0.2 * min(score[1], 1):
        raise _no_full_turn(path)
    _, period, starts = next(dip for dip in dips if dip[0] <= 2 * best + 0.005 + 0.1 * score[1])

    def pause(begin: int) -> np.ndarray:
        return np.flatnonzero(~moving[begin : begin + int(period)]) + begin

    middle = np.median(starts)
    begin = min(starts, key=lambda begin: (len(pause(begin)), abs(begin - middle)))
    change = np.append(distance.diagonal(1), 0)
    frozen = [i for i in pause(begin) if change[i] < 0.02 * np.median(change[moving])]
    if len(frozen) > 2 + 0.02 * period:
        raise GddneError(
            path,
            f"the picture stands still at {frozen[0] * tick:.1f} s, in the middle of the turn",
            f"Film an unbroken turn. If that side of the object is merely plain, {GIVE_PERIOD}.",
        )
    return period, begin
