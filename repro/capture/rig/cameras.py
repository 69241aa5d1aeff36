"""Each ring's camera and each view's azimuth, fitted to the outlines and to tracked corners."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gddne.repro.capture.rig.adjustment import DEPARTING, Adjustment, Estimate
from gddne.repro.capture.rig.matches import Matches, convex_outline, trackable, tracked_corners
from gddne.repro.capture.rig.steadying import steadied
from gddne.repro.capture.views import Views
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import say
from gddne.runtime.model.cameras import Camera, Rig
from gddne.runtime.model.poses import azimuth_apart, rings_of
from gddne.runtime.photos.varied import evenly

FEWEST_VIEWS, MOST_VIEWS, MOST_IN_A_RING = 8, 216, 90
TRACKED_DEGREES, MOST_STEP = 21, 32  # how far a corner is followed; across one step at most
IN_FRONT_WEIGHT, CLEAR_GAIN = 10.0, 1.0  # in the units of an estimate's cost
LEAST_SCALE = 0.5  # framing has given every ring about the scale 1
MOST_MISMATCH = 0.5  # pixels of a view of 128


def _paths(views: Views) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each view with those before and those after it, and again with the one above it."""
    rings = rings_of(views.poses)
    for ring in rings.values():
        for index in ring:
            paths = []
            for way in (1, -1):
                ahead = way * (views.azimuth[ring] - views.azimuth[index]) % 360
                order = np.argsort(ahead)[1:]
                reach = TRACKED_DEGREES if (ahead[order] <= TRACKED_DEGREES).any() else MOST_STEP
                paths.append(ring[order[ahead[order] <= reach]])
            yield index, paths
    for (low, below), (high, above) in pairwise(rings.items()):
        for index in below:
            apart = azimuth_apart(views.azimuth[above], views.azimuth[index])
            if np.hypot(apart.min(), high - low) <= MOST_STEP:
                yield index, [above[[apart.argmin()]]]


def _measured(views: Views) -> tuple[np.ndarray, list[Matches]]:
    """The views' convex outlines, and the corners that two and that three views show."""

    def measure(index: int) -> tuple[np.ndarray, np.ndarray]:
        on_black = views.full_size[index].on_black()
        return convex_outline(on_black), trackable(on_black)

    outlines, pictures = zip(*in_parallel(measure, range(len(views))))
    found = list(in_parallel(lambda task: tracked_corners(pictures, *task), _paths(views)))
    by_length = ([each for each in found if each.views.shape[1] == length] for length in (2, 3))
    return np.array(outlines), [Matches.joined(each) for each in by_length if each]


def _adjusted(views: Views) -> tuple[int, Estimate] | None:
    """The way that the table turns, and the cameras, if any explain the outlines."""
    outlines, tracks = _measured(views)
    ways = {turn: Adjustment(views.poses, turn, outlines, tracks) for turn in (1, -1)}
    steady = {turn: adjustment.solve(steady=True) for turn, adjustment in ways.items()}
    # The wrong way fits nearly as well by turning the shape inside out, with its print behind it.
    turn = min(steady, key=lambda way: steady[way].cost - IN_FRONT_WEIGHT * steady[way].in_front)
    unsteady = ways[turn].solve(steady=False)
    best = unsteady if unsteady.cost < steady[turn].cost - CLEAR_GAIN else steady[turn]
    lenses = Camera(*best.rings.T)
    is_plausible = np.all((lenses.scale > LEAST_SCALE) & (abs(lenses.perspective) < 1))
    return (turn, best) if is_plausible and best.mismatch <= MOST_MISMATCH else None


def with_cameras(views: Views) -> Views:
    """The views with their rig, and with uneven steps and slips undone, or as they are."""
    rings = rings_of(views.poses)
    if len(views) < FEWEST_VIEWS:
        return views
    most = min(MOST_IN_A_RING, max(FEWEST_VIEWS, MOST_VIEWS // len(rings)))
    fitted = np.concatenate([evenly(ring, most) for ring in rings.values()])
    if not (found := _adjusted(views.take(fitted))):
        say("  no cameras fit these outlines, so a model of it will have no shape")
        return views
    turn, estimate = found
    heights = ", ".join(f"{Camera(*ring).elevation:z.0f}" for ring in estimate.rings)
    say(f"  measured camera heights: {heights} degrees")
    departures = np.zeros((len(views), len(Camera._fields)))
    for ring in rings.values():
        known = np.isin(fitted, ring)
        for column, values in zip(DEPARTING, estimate.departures[:, known]):
            at = views.azimuth[fitted[known]]
            departures[ring, column] = np.interp(views.azimuth[ring], at, values, period=360)
    rig = Rig(np.array(list(rings)), estimate.rings, turn)
    return steadied(replace(views, rig=rig), departures)
