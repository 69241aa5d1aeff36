"""From a capture's key views to a shape, with the views that colour it."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.views import Views
from gddne.repro.shape.hull import Outlines
from gddne.repro.shape.stereo import FINER, Stereo
from gddne.repro.shape.volume import SIDE, Volume
from gddne.runtime.images import resized
from gddne.runtime.model.cameras import Rig, matrices, rotations
from gddne.runtime.parallel import threaded

MOST_VIEWS, MOST_MATCHED = 180, 48
RIM_ROUNDS = 2


@dataclass(frozen=True)
class Shape:
    volume: Volume
    rig: Rig
    views: Views  # that it was made from


def spread_views(views: Views, most: int) -> np.ndarray:
    """The indices of at most so many views, each taken as far as it can be from those before."""
    assert views.rig
    ways, chosen = rotations(views.rig.cameras(views.poses))[:, 2], [0]
    nearness = np.full(len(ways), -1.0)
    while len(chosen) < min(most, len(ways)):
        nearness = np.maximum(nearness, ways @ ways[chosen[-1]])
        nearness[chosen] = np.inf
        chosen.append(int(nearness.argmin()))
    return np.sort(chosen)


def fit_shape(keys: Views) -> Shape | None:
    """None if the capture has no cameras, or if its outlines share nothing."""
    if not keys.rig:
        return None
    views = keys.take(spread_views(keys, MOST_VIEWS))
    cameras, size = keys.rig.cameras(views.poses), (FINER * SIDE,) * 2
    pictures = list(threaded(lambda view: resized(view.straight(), size), views.full_size))
    outlines = Outlines.of([cv2.extractChannel(each, 3) for each in pictures], matrices(cameras))
    if (hull := outlines.hull()) is None:
        return None
    volume = Stereo(hull, cameras, pictures).refined(spread_views(views, MOST_MATCHED).tolist())
    volume = volume.trimmed(outlines.matrices, -1)  # it stands on the table
    for _ in range(RIM_ROUNDS):
        volume = outlines.fitted(volume)
    return Shape(volume, keys.rig, views) if volume.distances.min() < 0 else None
