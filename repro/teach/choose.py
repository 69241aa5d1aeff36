"""Which teacher a capture gets, by what each makes of key views that it was not given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gddne.repro.capture.views import Views
from gddne.repro.evaluate.baselines import on_black as real_on_black
from gddne.repro.evaluate.measures import rmse
from gddne.repro.shape.fitting import Shape, fit_shape, spread_views
from gddne.repro.shape.heights import with_unfilmed_heights
from gddne.repro.teach.field import on_black
from gddne.repro.teach.flow import FlowTeacher
from gddne.repro.teach.shape import ShapeTeacher
from gddne.repro.teach.teacher import Teacher
from gddne.runtime.model.cameras import matrices
from gddne.runtime.model.outputs import iou
from gddne.runtime.model.reprojection import Reprojector

FEWEST_KEYS, KEYS_FOR_ONE_LEFT_OUT, MOST_LEFT_OUT = 6, 6, 12
LEAST_IOU = 0.9  # of the shape's outline with a left-out view's, for its depth to be of use
LEAST_FLOW_SHARE = 0.15  # a blend beats either teacher, but under this not by what it costs


class Choice(NamedTuple):
    teacher: Teacher
    shaped: ShapeTeacher | None  # what gives the depth, if anything does
    reason: str


class BlendedTeacher:
    """The shape's fields, with a share of flow's at the heights that were filmed."""

    def __init__(self, keys: Views, shaped: ShapeTeacher, flow_share: float) -> None:
        self.flow, self.shaped, self.share = FlowTeacher(keys), shaped, flow_share
        self.lowest, self.highest = keys.elevation.min(), keys.elevation.max()

    def fields_at(self, poses: np.ndarray) -> Iterator[np.ndarray]:
        filmed = (poses[:, 1] >= self.lowest) & (poses[:, 1] <= self.highest)
        warped = self.flow.fields_at(poses[filmed])
        for field, is_filmed in zip(self.shaped.fields_at(poses), filmed):
            if is_filmed:
                field[..., :4] += self.share * (next(warped) - field[..., :4])
            yield field


def _reprojector(shape: Shape) -> Reprojector:
    cameras = shape.rig.cameras(shape.views.poses)
    casts = shape.volume.cast(matrices(cameras), shape.views.rgba.shape[1])
    return Reprojector(cameras, [cast.seen for cast in casts])


def _scores(teacher: Teacher, tests: Views) -> np.ndarray:
    """The mean RMSE, and the mean IoU of the mattes."""
    drawn = (on_black(field[..., :4]) for field in teacher.fields_at(tests.poses))
    return np.mean(
        [
            (rmse(ours[..., :3], real[..., :3]), iou(ours[..., 3] > 0.5, real[..., 3] > 0.5))
            for ours, real in zip(drawn, map(real_on_black, tests.rgba))
        ],
        0,
    )


def choose_teacher(keys: Views) -> Choice:
    flow = FlowTeacher(keys)
    if not keys.rig or len(keys) < FEWEST_KEYS:
        cause = "the views are too few for a shape" if keys.rig else "the capture has no cameras"
        return Choice(flow, None, f"Optical flow teaches, since {cause}.")
    left_out = spread_views(keys, min(MOST_LEFT_OUT, len(keys) // KEYS_FOR_ONE_LEFT_OUT))
    tests = keys.take(left_out[np.argsort(keys.azimuth[left_out])])
    rest = keys.take(np.delete(np.arange(len(keys)), left_out))
    trial = fit_shape(rest)
    error, overlap = _scores(ShapeTeacher(trial, _reprojector(trial)), tests) if trial else (1, 0)
    if overlap < LEAST_IOU or not (shape := fit_shape(keys)):
        cause = f"a shape matches the outlines of left-out views only with an IoU of {overlap:.2f}"
        return Choice(flow, None, f"Optical flow teaches, since {cause}.")
    reprojector, flow_error = _reprojector(shape), _scores(FlowTeacher(rest), tests)[0]
    shaped = ShapeTeacher(with_unfilmed_heights(shape, reprojector), reprojector)
    share = float(error**4 / (error**4 + flow_error**4 + 1e-20))
    figures = f"On {len(tests)} left-out views, the shape's RMSE is {error:.4f} and optical flow's"
    figures += f" {flow_error:.4f}, so"
    if share < LEAST_FLOW_SHARE:
        return Choice(shaped, shaped, f"{figures} the shape teaches.")
    reason = f"{figures} both teach, and flow has {share:.0%} of the say."
    return Choice(BlendedTeacher(keys, shaped, share), shaped, reason)
