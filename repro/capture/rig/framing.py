"""One scale and one axis position for all rings, and the square that holds the object's sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.frames import Frame, MattedRing
from gddne.repro.capture.imaging import sampling_warp
from gddne.repro.capture.settings import ring_value
from gddne.runtime.images import resized

VIEW_MARGIN = 0.015  # of the side, so that soft edges are whole
FEWEST_TO_MEASURE = 6
SAME_SET_UP = 0.15  # perspective alone changes a ring's width by up to this much
SAME_AXIS = 0.05  # of the object's width


@dataclass(frozen=True)
class ViewWindow:
    """A square in a ring's photos, which may reach past their edges."""

    box: Box
    zoom: float = 1.0  # how large the object is in this ring, beside the capture's middle ring

    @classmethod
    def around(cls, sweep: Box) -> ViewWindow:
        return cls.at(np.add(sweep[:2], sweep[2:]) / 2, max(sweep.size_wh))

    @classmethod
    def at(cls, centre_xy: np.ndarray, side: float, zoom: float = 1.0) -> ViewWindow:
        whole = round(side * zoom * (1 + 2 * VIEW_MARGIN)) + 2
        left, top = np.rint(centre_xy - whole / 2).astype(int).tolist()
        return cls(Box(left, top, left + whole, top + whole), zoom)

    def show(self, layer: np.ndarray, at: Box) -> np.ndarray:
        """The window at the resolution of a premultiplied `layer` that covers `at`."""
        side = round(max(layer.shape[:2]) / max(at.size_wh) * self.box.size_wh[0])
        warp = sampling_warp(layer, at, self.box, (side, side))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(layer, warp, (side, side), flags=flags)


def sweep_of(frames: Sequence[Frame]) -> Box:
    """The box that holds the object in all the frames."""
    return reduce(Box.union, (frame.box for frame in frames))


def in_one_window(frames: Sequence[Frame], pixels: int) -> np.ndarray:
    """(N, pixels, pixels, 4): a ring's thumbnails, each where it lies in the ring's sweep."""
    window = ViewWindow.around(sweep_of(frames))
    shown = (window.show(frame.thumbnail, frame.box) for frame in frames)
    return np.array([resized(each, (pixels, pixels)) for each in shown])


def frame_rings(rings: Sequence[MattedRing], zooms: tuple[float, ...] | None) -> list[ViewWindow]:
    """A window for each ring, such that the object has one size and one axis in all of them.

    An object's width at an azimuth is the same from every height, so its mean over a turn gives a
    ring's scale, and the mean of its middle gives the axis.
    """
    sweeps = [sweep_of(matted.kept) for matted in rings]
    widths, axes = np.array([_width_and_axis(matted.kept) for matted in rings]).T
    sizes = np.array([matted.kept[0].size_wh for matted in rings])
    measurable = all(len(matted.kept) >= FEWEST_TO_MEASURE for matted in rings)
    if zooms:
        zoom = np.array([ring_value(zooms, index) for index in range(len(rings))], float)
    else:
        zoom = widths if measurable else sizes.min(1)
    zoom = zoom / np.sort(zoom)[(len(zoom) - 1) // 2]

    alike = abs(np.log(zoom)).max() <= (0 if zooms else SAME_SET_UP)
    centred = not measurable or np.ptp(axes) < SAME_AXIS * widths.mean()
    one_rig = (sizes == sizes[0]).all() and not any(matted.ring.is_video for matted in rings)
    if alike and centred and one_rig:  # leave stills from one rig just as they were shot
        return [ViewWindow.around(reduce(Box.union, sweeps))] * len(rings)

    left = max((axis - sweep.left) / z for axis, sweep, z in zip(axes, sweeps, zoom))
    right = max((sweep.right - axis) / z for axis, sweep, z in zip(axes, sweeps, zoom))
    side = max(left + right, *(sweep.size_wh[1] / z for sweep, z in zip(sweeps, zoom)))
    return [
        ViewWindow.at(
            np.array([axis + (right - left) / 2 * z, (sweep.top + sweep.bottom) / 2]), side, z
        )
        for axis, sweep, z in zip(axes, sweeps, zoom.tolist())
    ]


def _width_and_axis(frames: Sequence[Frame]) -> tuple[float, float]:
    azimuths, even = np.array([frame.azimuth for frame in frames], float), np.arange(360)
    left, right = (
        np.interp(even, azimuths, [frame.box[side] for frame in frames], period=360).mean()
        for side in (0, 2)
    )
    return right - left, (left + right) / 2
