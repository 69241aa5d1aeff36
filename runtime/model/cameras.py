"""The camera behind each pose.

The turntable's axis is z, and points up. A view spans -1 to 1, with x to the right and y down. A
camera is a 4 x 4 projective matrix that takes a point to (x, y, depth), so one matrix takes a pixel
of one view, with its depth, into another. Depth is 0 at the axis and rises away from the camera.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np


class Camera(NamedTuple):
    """What a camera's matrix is made from. Arrays of cameras have these columns."""

    azimuth: float  # degrees; as it grows, the near side moves right
    elevation: float
    roll: float
    shift_x: float  # where the origin shows in the view
    shift_y: float
    scale: float
    perspective: float  # one over the distance, so 0 is orthographic
    keystone_x: float  # a view that is cropped off the lens's axis is tilted against it
    keystone_y: float


SHIFT, SCALE = slice(3, 5), 5  # in an array of cameras


def rotations(cameras: np.ndarray) -> np.ndarray:
    """(N, 3, 3). The rows point right, down and away, as each camera sees it."""
    (sin_a, sin_e, sin_r), (cos_a, cos_e, cos_r) = (
        each(np.radians(cameras[:, :3].T)) for each in (np.sin, np.cos)
    )
    right = np.array([cos_a, -sin_a, np.zeros_like(sin_a)])
    down = -np.array([sin_a * sin_e, cos_a * sin_e, cos_e])
    away = np.array([sin_a * cos_e, cos_a * cos_e, -sin_e])
    rows = [cos_r * right - sin_r * down, sin_r * right + cos_r * down, away]
    return np.array(rows).transpose(2, 0, 1)


def matrices(cameras: np.ndarray) -> np.ndarray:
    """(N, 4, 4)."""
    each, turned = (
        Camera(*cameras.T[..., None]),
        np.pad(rotations(cameras), ((0, 0), (0, 0), (0, 1))),
    )
    right, down, away = turned.transpose(1, 0, 2)
    w = each.keystone_x * right + each.keystone_y * down + each.perspective * away + [0, 0, 0, 1]
    x, y = each.scale * right + each.shift_x * w, each.scale * down + each.shift_y * w
    return np.stack([x, y, away, w], 1)


def to_pixels(side: int) -> np.ndarray:
    """The 4 x 4 matrix from a view's x and y to its pixels. It leaves depth as it is."""
    matrix = np.diag([side / 2, side / 2, 1, 1])
    matrix[:2, 3] = (side - 1) / 2
    return matrix


@cache
def pixel_grid(side: int) -> np.ndarray:
    """(side, side, 2): each pixel's x and y, in pixels."""
    return np.ascontiguousarray(np.indices((side, side), np.float32).T)


@dataclass(frozen=True)
class Rig:
    """The measured camera of each ring. Poses keep the heights that the user stated."""

    heights: np.ndarray  # (R,) stated elevations, rising
    rings: np.ndarray  # (R, 9): each ring's camera at azimuth 0
    turn: int  # 1 if the near side moves right as the azimuth grows, and -1 if it moves left

    def cameras(self, poses: np.ndarray) -> np.ndarray:
        """(N, 9) for (N, 2) poses. Beyond the last ring, only the elevation goes on changing."""
        azimuth, height = np.asarray(poses, float).T
        cameras = np.stack([np.interp(height, self.heights, each) for each in self.rings.T], 1)
        cameras[:, 0] += self.turn * azimuth
        cameras[:, 1] += height - height.clip(self.heights[0], self.heights[-1])
        return cameras

    def table(self) -> np.ndarray:
        """(R, 11), as files store it: the stated height, the turn, and the camera."""
        return np.column_stack([self.heights, np.full(len(self.rings), self.turn), self.rings])

    @classmethod
    def from_table(cls, table: np.ndarray) -> Rig:
        if table.shape[1:] != (2 + len(Camera._fields),) or not (
            len(table) and np.isfinite(table).all()
        ):
            raise ValueError("its cameras are not a table of 11 numbers for each ring")
        return cls(table[:, 0], table[:, 2:], int(table[0, 1]))
