"""How far above and below the filmed rings a shape can be drawn from surfaces that were filmed."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from gddne.repro.shape.fitting import Shape
from gddne.repro.shape.volume import Volume
from gddne.runtime.model.cameras import SCALE, SHIFT, Camera, Rig, matrices
from gddne.runtime.model.reprojection import Reprojector

STEP, FURTHEST = 5.0, 30.0  # degrees; further off, the outlines say little of the shape
AZIMUTHS, PHOTOS_TRIED = 12, 8
# A view is filmed if nearly all of it is in some photo, with this share of the view's resolution.
LEAST_FILMED, LEAST_TRUST = 0.93, 0.4
LEAST_CERTAIN = 0.985  # of its area; the rest may be a cone that the hull has over a plain lid
FRAME = 0.97  # of a view's side, within which the object is kept


def _ring(rig: Rig, height: float) -> np.ndarray:
    return rig.cameras(np.array([(n * 360 / AZIMUTHS, height) for n in range(AZIMUTHS)]))


def _with_ring(rig: Rig, height: float, surface: np.ndarray) -> Rig:
    """A ring beyond the others, moved and made smaller if the object would leave its frame."""
    cameras = _ring(rig, height)
    shown = np.concatenate(
        [cv2.perspectiveTransform(surface[None], m)[0] for m in matrices(cameras)]
    )
    low, high = shown[:, :2].min(0), shown[:, :2].max(0)
    zoom = min(1, 2 * FRAME / (high - low).max())
    camera = cameras[0]
    camera[SHIFT] = zoom * camera[SHIFT] + np.clip(0, -FRAME - zoom * low, FRAME - zoom * high)
    camera[SCALE] *= zoom
    at = np.searchsorted(rig.heights, height)
    return Rig(np.insert(rig.heights, at, height), np.insert(rig.rings, at, camera, 0), rig.turn)


def _is_known(shape: Volume, least: Volume, reprojector: Reprojector, cameras: np.ndarray) -> bool:
    """Whether photos show what these cameras see, and `least` has nearly the same outlines."""
    filmed = shown = 0.0
    for camera, cast in zip(cameras, shape.cast(matrices(cameras))):
        sources = islice(reprojector.sources(camera, cast.depth), PHOTOS_TRIED)
        filmed += cast.matte[np.max([each.trust for each in sources], 0) > LEAST_TRUST].sum()
        shown += cast.matte.sum()
    certain = sum(cast.matte.sum() for cast in least.cast(matrices(cameras)))
    return filmed > LEAST_FILMED * shown and certain > LEAST_CERTAIN * shown


def with_unfilmed_heights(shape: Shape, reprojector: Reprojector) -> Shape:
    """The same shape, whose rig has rings at the heights that it can be drawn from as well."""
    filmed = shape.views.elevation
    kept = (shape.rig.heights >= filmed.min()) & (shape.rig.heights <= filmed.max())
    rig = replace(shape.rig, heights=shape.rig.heights[kept], rings=shape.rig.rings[kept])
    least = shape.volume.trimmed(matrices(rig.cameras(shape.views.poses)), 1)
    for end, way in ((rig.heights[0], -1), (rig.heights[-1], 1)):
        for height in end + way * np.arange(STEP, FURTHEST + 1, STEP):
            wider = _with_ring(rig, height, shape.volume.surface)
            cameras = _ring(wider, height)
            past_the_pole = max(abs(height), abs(Camera(*cameras[0]).elevation)) > 90
            if past_the_pole or not _is_known(shape.volume, least, reprojector, cameras):
                break
            rig = wider
    return replace(shape, rig=rig)
