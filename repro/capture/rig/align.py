"""Bringing rings that began at different angles, and turn either way, into one phase.

Raising the camera moves a point of the object up or down in the picture, but not sideways. So two
rings show the same azimuth when their columns hold the same things.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.footage.timing import GIVE_PERIOD
from gddne.repro.capture.full_size import FullSizeView
from gddne.repro.capture.imaging import flow_between
from gddne.repro.capture.settings import CaptureSettings, ring_value
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

MATCH_SIDE = 64
COLOUR_UNIT = 80  # levels of a column's colour that count as much as its being covered
OPAQUE = 250
FLOW_EVERY_DEGREES, LEAST_FLOW_DEGREES = 20, 4  # where flow is measured, and over what step
# In radii for each radian. A point on the rim moves at 1, or at 0.5 if the period is half a turn.
LEAST_SPEED, LEAST_SPEED_IF_CENTRED = 0.45, 0.62
LEAST_RIGHTWARD = 0.05  # likewise, to tell the direction
CENTRED_SWAY = 0.1  # of the object's width, by which the sum of its two edges varies
FEWEST_FOR_FLOW = 18  # views in a ring; between fewer, optical flow falls short of the motion
RIVAL_DEGREES = 30  # a second match this far from the best is a different answer
CLEAR_WIN = 0.85  # the best match's cost over its rival's, at most
MOST_COST, COST_NOISE = 0.8, 0.002  # of a clear match; a cost is 1 - correlation
WIN_OVER_AS_SHOT = 0.6  # the best match's cost over that of leaving stills as they are, at most


@dataclass(frozen=True)
class RingViews:
    ring: Ring
    on_black: np.ndarray  # uint8 (N, S, S, 4), premultiplied
    azimuth: np.ndarray  # (N,) degrees, as the ring alone gives them
    full_size: tuple[FullSizeView, ...] = ()

    def nearest(self, azimuth: float) -> int:
        return int(abs(_wrapped(self.azimuth - azimuth)).argmin())

    @cached_property
    def motion(self) -> tuple[float, float]:
        """How far the surface moves right, and its top speed, in radii for each radian."""
        side = self.on_black.shape[1]
        radius = max(np.count_nonzero(self.on_black[..., 3].max((0, 1)) > 127) / 2, 1)
        tilt = np.radians(self.ring.elevation or 0)
        rightward, fastest = [], []
        for azimuth in range(0, 360, FLOW_EVERY_DEGREES):
            a = self.nearest(azimuth)
            b = self.nearest(self.azimuth[a] + max(LEAST_FLOW_DEGREES, 360 / len(self.azimuth)))
            step = np.radians(_wrapped(self.azimuth[b] - self.azimuth[a]))
            y, x = np.nonzero(self.on_black[a, ..., 3] > OPAQUE)
            if step <= 0 or not len(x):
                continue
            flow = flow_between(on_grey(self.on_black[a]), on_grey(self.on_black[b]))
            u, v = flow[y, x].T / (step * radius)
            # From above, a near side that moves right shows as an anticlockwise spin.
            spin = (u * (y - y.mean()) - v * (x - x.mean())).mean() / (side / 4)
            rightward.append(u.mean() * np.cos(tilt) + spin * np.sin(tilt))
            fastest.append(np.percentile(np.hypot(u, v), 95))
        if not fastest:
            return 0.0, 0.0
        return float(np.mean(rightward)), float(np.percentile(fastest, 85))

    @cached_property
    def columns(self) -> np.ndarray:
        """(360, D): what each column holds at each degree, less what it holds at every degree."""
        views = np.array([resized(v, (MATCH_SIDE, MATCH_SIDE)) for v in self.on_black], np.float32)
        alpha = views[..., 3] / 255
        height = alpha.sum(1)
        covered = np.minimum(height / 2, 1)
        colour = views[..., :3].sum(1) / (height[..., None] + 2)
        usual = views[..., :3].sum((0, 1, 2)) / alpha.sum()
        colour = (colour - usual * (height / (height + 2))[..., None]) / COLOUR_UNIT
        rows = np.concatenate([covered, colour.reshape(len(views), -1)], 1)
        even = np.stack([np.interp(np.arange(360), self.azimuth, c, period=360) for c in rows.T], 1)
        return even - even.mean(0)


def check_period(views: RingViews) -> None:
    """Raise if the surface moves too slowly for the period, which is then only half a turn."""
    spans = views.on_black[..., 3].max(1) > 127
    left, right = spans.argmax(1), spans.shape[1] - spans[:, ::-1].argmax(1)
    centred = np.std(left + right) < CENTRED_SWAY * np.mean(right - left)  # as like sides are
    least = LEAST_SPEED_IF_CENTRED if centred else LEAST_SPEED
    if len(spans) >= FEWEST_FOR_FLOW and views.motion[1] < least:
        raise GddneError(
            views.ring.path,
            "the object looks the same again before it has turned once, so it is too symmetric"
            " to time",
            f"Film more than a full turn, time the table with a watch, and {GIVE_PERIOD}.",
        )


def align_rings(rings: Sequence[RingViews], settings: CaptureSettings) -> list[np.ndarray]:
    """Each ring's azimuths, in the phase and direction of the lowest. Stated azimuths stay."""
    order = sorted(range(len(rings)), key=lambda index: rings[index].ring.elevation or 0)
    signs, phases = [1] * len(rings), [0.0] * len(rings)
    for below, index in zip([None, *order], order):
        views, phase = rings[index], ring_value(settings.phases, index)
        if views.ring.azimuths:
            continue
        if below is None:
            phases[index] = phase or 0.0
            continue
        flips = _flips(rings, below, index, settings)
        if phase is None:
            flip, shift = _match(rings[below], views, flips)
            signs[index], phases[index] = signs[below] * flip, phases[below] + signs[below] * shift
        else:
            signs[index], phases[index] = signs[below] * flips[0], phase
        if signs[index] < 0 or phases[index]:
            way = ", and turns the other way" if signs[index] < 0 else ""
            say(f"  {views.ring.label}: starts at azimuth {round(phases[index], 1) % 360:.1f}{way}")
    return [(sign * v.azimuth + phase) % 360 for v, sign, phase in zip(rings, signs, phases)]


def _flips(rings: Sequence[RingViews], a: int, b: int, settings: CaptureSettings) -> list[int]:
    """1 if two rings turn the same way, -1 if not, and both if their motion does not tell."""
    if settings.directions:
        is_same = ring_value(settings.directions, a) == ring_value(settings.directions, b)
        return [1 if is_same else -1]
    if min(len(rings[a].azimuth), len(rings[b].azimuth)) >= FEWEST_FOR_FLOW:
        first, second = rings[a].motion[0], rings[b].motion[0]
        if min(abs(first), abs(second)) > LEAST_RIGHTWARD:
            return [1 if first * second > 0 else -1]
    return [1, -1]


def _match(below: RingViews, views: RingViews, flips: list[int]) -> tuple[int, float]:
    """(flip, shift) such that azimuth `a` of `views` is azimuth flip * a + shift of `below`."""
    fixed = below.columns
    costs = np.empty((len(flips), 360))
    for row, flip in enumerate(flips):
        turned = views.columns[flip * np.arange(360)]
        spectrum = (np.fft.rfft(fixed, axis=0) * np.fft.rfft(turned, axis=0).conj()).sum(1)
        norms = np.linalg.norm(fixed) * np.linalg.norm(turned)
        costs[row] = 1 - np.fft.irfft(spectrum) / (norms + 1e-9)
    row, best = (int(i) for i in np.unravel_index(costs.argmin(), costs.shape))
    dips = (costs <= np.roll(costs, 1, 1)) & (costs <= np.roll(costs, -1, 1))
    dips[row, abs(_wrapped(np.arange(360) - best)) < RIVAL_DEGREES] = False
    clear = costs[row, best] < min(MOST_COST, CLEAR_WIN * costs[dips].min(initial=1) - COST_NOISE)

    if not views.ring.is_video and not below.ring.is_video:
        # Stills mostly come from a rig that starts each ring alike: move only on plain evidence.
        as_shot = costs[0, 0] if flips[0] == 1 else np.inf
        near = flips[row] == 1 and abs(_wrapped(best)) < 180 / len(views.azimuth)
        if near or not clear or costs[row, best] > WIN_OVER_AS_SHOT * as_shot:
            return 1, 0.0
    elif not clear:
        raise GddneError(
            views.ring.path,
            f"the object is too symmetric to align this ring with {below.ring.label}",
            "Start every clip with the same side facing the camera and pass --phases 0, or pass"
            " the azimuth at which each starts; add --directions if they turn different ways.",
        )
    low, mid, high = costs[row, [best - 1, best, (best + 1) % 360]]
    return flips[row], best + (low - high) / (2 * max(low - 2 * mid + high, 1e-12))


def on_grey(view: np.ndarray) -> np.ndarray:
    return view[..., :3] + (255 - view[..., 3:]) // 2


def _wrapped(degrees: np.ndarray | float) -> np.ndarray:
    return (np.asarray(degrees) + 180) % 360 - 180
