"""Undoing how single views depart from their ring's camera, so that a pose decides the picture."""

from dataclasses import replace

import cv2
import numpy as np

from gddne.repro.capture.full_size import FullSizeView
from gddne.repro.capture.rig.framing import VIEW_MARGIN
from gddne.repro.capture.rig.matches import convex_outline
from gddne.repro.capture.views import Views
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import say
from gddne.runtime.images import premultiply, resized, unpremultiply
from gddne.runtime.model.cameras import SCALE, SHIFT, Camera, to_pixels

# Smaller departures, as a root mean square, are within what the fit can tell.
LEAST_DEGREES, LEAST_SLIP = 0.3, 0.2 * 2 / 128


def steadied(views: Views, departures: np.ndarray) -> Views:
    """`departures` (N, 9) is what each view's camera has beyond its ring's."""
    assert views.rig
    rig, cameras = views.rig, views.rig.cameras(views.poses)
    wanted, shot = (np.array(list(map(_framing, x))) for x in (cameras, cameras + departures))
    slips = wanted @ np.linalg.inv(shot)
    if departures[:, 0].std() > LEAST_DEGREES:
        say("  its steps are uneven, so the azimuths are measured")
        first, rings = departures[0, 0], rig.rings.copy()  # the first view keeps its azimuth
        rings[:, 0] += first
        azimuth = (views.azimuth + rig.turn * (departures[:, 0] - first)).round(2) % 360
        views = replace(views, azimuth=azimuth, rig=replace(rig, rings=rings))
    moved = np.sqrt(np.square(slips - np.eye(3)).sum((1, 2)).mean()) > LEAST_SLIP
    if not moved:
        return views
    say("  the table or the camera shifts between its photos, and the views are moved back")
    return _warped(views, slips)


def _framing(numbers: np.ndarray) -> np.ndarray:
    """The 3 x 3 similarity that is the last step of a camera."""
    camera = Camera(*numbers)
    turn = cv2.getRotationMatrix2D((0, 0), -camera.roll, camera.scale)
    turn[:, 2] = camera.shift_x, camera.shift_y
    return np.vstack([turn, [0, 0, 1]])


def _warped(views: Views, slips: np.ndarray) -> Views:
    """Each view moved by its similarity, in a square that again just holds the object's sweep."""
    assert views.rig
    outlines = np.array([convex_outline(view) for view in views.rgba])
    points = (outlines @ slips[:, :2, :2].mT + slips[:, None, :2, 2]).reshape(-1, 2)
    zoom = 2 / np.ptp(points, axis=0).max() / (1 + 4 * VIEW_MARGIN)
    reframe = np.diag([zoom, zoom, 1])
    reframe[:2, 2] = -zoom * (points.min(0) + points.max(0)) / 2

    def pixels(side: int) -> np.ndarray:
        return to_pixels(side)[np.ix_([0, 1, 3], [0, 1, 3])]

    def warp(index: int) -> tuple[np.ndarray, FullSizeView]:
        before = views.full_size[index].straight()
        side = round(len(before) / zoom)
        move = pixels(side) @ reframe @ slips[index] @ np.linalg.inv(pixels(len(before)))
        after = premultiply(cv2.warpAffine(before, move[:2], (side, side), flags=cv2.INTER_CUBIC))
        return unpremultiply(resized(after, views.rgba.shape[1:3])), FullSizeView.of(after)

    rgba, full_size = zip(*in_parallel(warp, range(len(views))))
    rings = views.rig.rings.copy()
    rings[:, SHIFT] = zoom * rings[:, SHIFT] + reframe[:2, 2]
    rings[:, SCALE] *= zoom
    rig = replace(views.rig, rings=rings)
    return replace(views, rgba=np.array(rgba), full_size=full_size, rig=rig)
