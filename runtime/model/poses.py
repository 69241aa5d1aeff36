"""Poses, as (azimuth, elevation) rows in degrees, and which of them a capture covers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

RING_TOLERANCE = 1.0  # degrees of elevation within which views belong to one ring
MAX_RING_GAP = 45.0  # degrees of elevation across which in-between views are trusted
# A gap in a ring was not filmed if it is over this many usual steps, kept within these bounds.
GAP_STEPS, GAP_DEGREES = 2.5, (30, 100)
PLASTIC = 1.324717957244746  # multiples of its inverse powers cover a square evenly
# Degrees added to each range's sides when it is weighed, since a ring or one view has no area.
EXTRA_AZIMUTH, EXTRA_ELEVATION = 1, 3


class PoseRange(NamedTuple):
    """A range of poses. Azimuths lie in 0..360 and do not wrap."""

    azimuth_from: float
    azimuth_to: float
    elevation_from: float
    elevation_to: float


def view_codes(poses: np.ndarray) -> np.ndarray:
    """The net's input v: sine and cosine of the azimuth, then of the elevation."""
    angles = np.radians(poses)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, 4).astype(np.float32)


def azimuth_apart(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    return np.abs((np.subtract(first, second) + 180) % 360 - 180)


def rings_of(poses: np.ndarray) -> dict[float, np.ndarray]:
    """Each ring's elevation, lowest first, with the indices of its poses in order of azimuth."""
    rings, left = {}, np.argsort(poses[:, 1], kind="stable")
    while len(left):
        near = poses[left, 1] <= poses[left[0], 1] + RING_TOLERANCE
        ring, left = left[near], left[~near]
        rings[float(np.median(poses[ring, 1]))] = ring[np.argsort(poses[ring, 0], kind="stable")]
    return rings


def widest_step(azimuths: np.ndarray) -> float:
    """The widest gap in a sorted ring that is a step of the turn rather than a part not filmed."""
    steps = np.diff(np.unique(azimuths), append=azimuths[0] + 360)
    return float(np.clip(GAP_STEPS * np.median(steps), *GAP_DEGREES))


def covered(poses: np.ndarray, between_rings: bool) -> tuple[PoseRange, ...]:
    """The arcs that these poses span on each ring and, if asked, the bands between the rings."""
    arcs = {height: _arcs(poses[ring, 0]) for height, ring in rings_of(poses).items()}
    ranges = [PoseRange(*arc, height, height) for height, ring in arcs.items() for arc in ring]
    for low, high in pairwise(arcs if between_rings else ()):
        shared = [(max(a, c), min(b, d)) for a, b in arcs[low] for c, d in arcs[high]]
        if high - low <= MAX_RING_GAP:
            ranges += [PoseRange(start, end, low, high) for start, end in shared if start < end]
    return tuple(ranges)


def _arcs(azimuths: np.ndarray) -> list[tuple[float, float]]:
    around = np.concatenate([azimuths[-1:] - 360, azimuths, azimuths[:1] + 360])
    runs = np.split(around, np.flatnonzero(np.diff(around) > widest_step(azimuths)) + 1)
    arcs = [(max(float(run[0]), 0.0), min(float(run[-1]), 360.0)) for run in runs]
    return [(start, end) for start, end in arcs if start <= end and start < 360]


def within(
    ranges: tuple[PoseRange, ...], azimuths: tuple[float, float], elevations: tuple[float, float]
) -> tuple[PoseRange, ...]:
    """The parts of `ranges` between two azimuths, which may wrap, and between two elevations."""
    (low, high), first = elevations, azimuths[0] % 360
    last = first + min(azimuths[1] - azimuths[0], 360)
    arcs = [(first, last), (0, last - 360)] if last > 360 else [(first, last)]
    clipped = (
        PoseRange(max(a, start), min(b, end), max(c, low), min(d, high))
        for a, b, c, d in ranges
        for start, end in arcs
    )
    return tuple(each for each in clipped if each[0] <= each[1] and each[2] <= each[3])


def sample_poses(ranges: tuple[PoseRange, ...], indices: np.ndarray, seed: int) -> np.ndarray:
    """Poses `indices` of an endless sequence, every stretch of which covers the ranges evenly."""
    start = np.random.default_rng(seed).random(2)
    across, up = ((start + indices[:, None] * [1 / PLASTIC, 1 / PLASTIC**2]) % 1).T
    left, right, low, high = np.array(ranges).T
    wide, tall = right - left, high - low
    edges = np.cumsum([0, *((wide + EXTRA_AZIMUTH) * (tall + EXTRA_ELEVATION))])
    at = np.searchsorted(edges, up * edges[-1], "right").clip(1, len(ranges)) - 1
    up = (up * edges[-1] - edges[at]) / np.diff(edges)[at]
    return np.stack([left[at] + across * wide[at], low[at] + up * tall[at]], 1).round(3)
