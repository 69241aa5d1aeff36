"""Points that several views show: where their outlines touch one plane, and tracked corners."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL, resized

OUTLINE_SIDE, OUTLINE_POINTS = 512, 120
# How far an epipole must lie from an outline, as a share of its distance from the outline's middle.
EPIPOLE_CLEARANCE = 0.3
TRACK_SIDE, TRACK_WINDOW, MOST_CORNERS = 256, (11, 11), 40
ROUND_TRIP_PIXELS = 0.5  # within which a corner that is tracked there and back must return
LEAST_MOTION = 0.25  # of the fastest corners': what moves less is a highlight, or on the axis


class Matches(NamedTuple):
    """M points, each of which K views show."""

    views: np.ndarray  # (M, K) indices
    points: np.ndarray  # (M, K, 2) x and y, from -1 to 1

    @classmethod
    def joined(cls, parts: Sequence[Matches]) -> Matches:
        return cls(*map(np.concatenate, zip(*parts)))


def _from_pixels(points: np.ndarray, side: int) -> np.ndarray:
    return (points + 0.5) * 2 / side - 1


def convex_outline(on_black: np.ndarray) -> np.ndarray:
    """(OUTLINE_POINTS, 2): the object's furthest point in each of so many directions."""
    alpha = resized(cv2.extractChannel(on_black, 3), (OUTLINE_SIDE,) * 2)
    contours, _ = cv2.findContours(
        (alpha > min(HALF_LEVEL, alpha.max() - 1.0)).view(np.uint8),
        cv2.RETR_EXTERNAL,
        cv2.CHAIN_APPROX_SIMPLE,
    )
    corners = cv2.convexHull(np.concatenate(contours))[:, 0]
    angles = np.arange(OUTLINE_POINTS) * 2 * np.pi / OUTLINE_POINTS
    furthest = (corners @ [np.cos(angles), np.sin(angles)]).argmax(0)
    return _from_pixels(corners[furthest], OUTLINE_SIDE)


def frontier_points(outlines: np.ndarray, matrices: np.ndarray, pairs: np.ndarray) -> Matches:
    """Two planes through both cameras of a pair just touch the object, at points that both show.

    In each view such a plane is a tangent to the outline from the epipole, the other camera.
    """
    centres = -np.linalg.inv(matrices)[:, :, 2]
    epipoles = np.einsum("pvij,pvj->pvi", matrices[pairs], centres[pairs[:, ::-1]])
    middles = outlines.mean(1)
    offsets = (outlines - middles[:, None])[pairs]  # (P, 2, OUTLINE_POINTS, 2)
    w = epipoles[..., 3:]
    towards = epipoles[..., :2] - w * middles[pairs]
    length = np.square(towards).sum(-1, keepdims=True) + 1e-12
    along, across = (
        (offsets @ v[..., None])[..., 0] for v in (towards, towards[..., ::-1] * [-1, 1])
    )
    ahead = 1 - w * along / length
    clear = ahead.min((1, 2)) > EPIPOLE_CLEARANCE
    slopes = across[clear] / ahead[clear] * [[1], [-1]]  # the two cameras face each other
    views = np.tile(pairs[clear], (2, 1))
    return Matches(views, outlines[views, np.concatenate([slopes.argmin(2), slopes.argmax(2)])])


def trackable(on_black: np.ndarray) -> np.ndarray:
    """Grey levels and the matte, with dark objects brightened."""
    small = resized(on_black, (TRACK_SIDE,) * 2)
    grey = np.sqrt(cv2.cvtColor(small, cv2.COLOR_RGBA2GRAY) * np.float32(255))
    return np.stack([grey.astype(np.uint8), small[..., 3]])


def _tracked(first: np.ndarray, second: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Where the corners are in the second picture, or NaN."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=TRACK_WINDOW)
    motion = np.linalg.norm(there - corners, axis=1)
    found &= (motion > LEAST_MOTION * np.percentile(motion, 80))[:, None]
    back, returned, _ = cv2.calcOpticalFlowPyrLK(second, first, there, None, winSize=TRACK_WINDOW)
    there[~(found & returned).ravel().astype(bool)] = np.nan
    there[np.linalg.norm(back - corners, axis=1) > ROUND_TRIP_PIXELS] = np.nan
    return there


def tracked_corners(
    pictures: Sequence[np.ndarray], view: int, paths: Sequence[Sequence[int]]
) -> Matches:
    """A view's corners, followed along each path of views as far as they can be."""
    grey, matte = pictures[view]
    inside = cv2.erode((matte > HALF_LEVEL).view(np.uint8), np.ones(TRACK_WINDOW, np.uint8))
    corners = cv2.goodFeaturesToTrack(grey, MOST_CORNERS, 0.02, TRACK_WINDOW[0] / 2, mask=inside)
    corners = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
    views = np.full((len(corners), 1 + len(paths)), view)
    points = np.repeat(corners[:, None], 1 + len(paths), 1)
    for column, path in enumerate(paths, 1):
        for last, then in pairwise([view, *path]):
            if len(alive := np.flatnonzero(views[:, column] == last)):
                there = _tracked(pictures[last][0], pictures[then][0], points[alive, column])
                found = np.isfinite(there[:, 0])
                views[alive[found], column], points[alive[found], column] = then, there[found]
    followed = (views[:, 1:] != view).all(1)
    return Matches(views[followed], _from_pixels(points[followed], TRACK_SIDE))
