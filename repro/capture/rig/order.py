"""Whether stills that state no azimuths are the one even turn that they are taken for."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from gddne.repro.capture.footage.stills import FEWEST_TO_CHECK
from gddne.repro.capture.frames import MattedRing
from gddne.repro.capture.imaging import blurred, warped_by_flow
from gddne.repro.capture.matting.interface import Doubt
from gddne.repro.capture.rig.align import FEWEST_FOR_FLOW, on_grey
from gddne.repro.capture.rig.framing import in_one_window
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

ORDER_SIDE = 96
SAME_LEVELS = 3.0  # levels; views that differ by less could come in any order
# These four are distances between two views, over that between neighbours. Half a step gives 0.6.
SAME_VIEW, WITHIN_A_STEP = 0.25, 0.8
MOST_SEAM, MOST_ALIGNED_SEAM = 1.5, 2.5  # from last to first, without and with optical flow
# Shuffled stills have a step longer than these times the median and the fourth nearest distance,
# and no still a half, third or quarter turn on that is nearer than this share of a step.
STEP_OVER_MEDIAN, STEP_OVER_NEAR, LEAST_REPEAT = 0.5, 1.15, 0.8


def checked_turn(matted: MattedRing) -> MattedRing:
    """Raise unless the stills are one turn. A last one that repeats the first is left out."""
    ring, frames = matted.ring, matted.found
    if ring.is_video or ring.azimuths or not ring.is_posed or len(frames) < FEWEST_TO_CHECK:
        return matted
    views = in_one_window(frames, ORDER_SIDE)
    halves = np.array([resized(view, (ORDER_SIDE // 2,) * 2) for view in views], np.float32)
    vectors = np.array([blurred(half, sigma=2)[::3, ::3].ravel() for half in halves])
    apart = cdist(vectors, vectors) / np.sqrt(vectors.shape[1])
    ends_found = matted.frames[0].file and matted.frames[-1].file
    end_step = min(apart[0, 1], apart[-1, -2])
    if lag := _repeats_after(views, apart):
        fault = (
            f"{frames[lag].name} and those after it repeat {frames[0].name} and those after that,"
            " so they are more than a turn, or the object has two like sides"
        )
    elif _shuffled(apart):
        fault = "each is no more like the next than like any other"
    elif ends_found and apart[0, -1] + SAME_LEVELS / 10 < SAME_VIEW * end_step:
        return _without_last(matted)
    elif ends_found and _open_ended(views, apart):
        fault = f"{frames[-1].name} does not lead back to {frames[0].name}"
    else:
        return matted
    raise GddneError(
        ring.path,
        f"the {len(matted.frames)} stills are not one even turn: {fault}",
        "Keep exactly one turn; or pass --rings if they are several, --names or a views.csv to"
        " give their angles, or --keep-doubtful if they are a turn.",
    )


def _without_last(matted: MattedRing) -> MattedRing:
    *turn, last = matted.frames
    frames = [replace(frame, azimuth=360 * index / len(turn)) for index, frame in enumerate(turn)]
    return replace(matted, frames=(*frames, replace(last, azimuth=0.0, doubt=Doubt.REPEAT)))


def _repeats_after(views: np.ndarray, apart: np.ndarray) -> int | None:
    """The number of stills after which they show the same again, if there is one."""
    steps, count = apart.diagonal(1), len(apart)
    if np.median(steps) < SAME_LEVELS:
        return None
    near = np.maximum(np.append(steps, steps[-1]), np.append(steps[0], steps)) + 1e-9
    distance, lag = min(
        (np.percentile(apart.diagonal(lag) / np.minimum(near[:-lag], near[lag:]), 75), lag)
        for lag in range(count // 4 + 1, count - 1)
    )
    if distance < SAME_VIEW:
        return lag
    if distance > WITHIN_A_STEP or count < FEWEST_FOR_FLOW:
        return None
    # A second turn may fall between the first one's stills. A box's back has other print.
    repeat = np.median([_flow_residual(*pair) for pair in zip(views, views[lag:])])
    step = np.median([_flow_residual(*pair) for pair in pairwise(views)])
    return lag if repeat < WITHIN_A_STEP * step else None


def _shuffled(apart: np.ndarray) -> bool:
    """Whether the next still is, on the whole, further off than each one's fourth nearest."""
    step, near = apart.diagonal(1).mean(), np.sort(apart)[:, 4].mean()
    # A square box is most like itself a quarter turn on, which shows an order all the same.
    repeat = min(np.roll(apart, round(len(apart) / n), 1).diagonal().mean() for n in (2, 3, 4))
    least_step = max(STEP_OVER_MEDIAN * np.median(apart), STEP_OVER_NEAR * near, SAME_LEVELS)
    return bool(repeat > LEAST_REPEAT * step and step > least_step)


def _open_ended(views: np.ndarray, apart: np.ndarray) -> bool:
    """Whether the step from last to first stands out. One spoilt still would make two such."""

    def usual(steps: np.ndarray) -> float:
        return max(np.percentile(steps, 90), steps[0], steps[-1], SAME_LEVELS)

    if apart[0, -1] > MOST_SEAM * usual(apart.diagonal(1)):
        return True
    # Half a turn of a box ends in the shape with which it began, but not in the print.
    residuals = np.array([_flow_residual(*pair) for pair in pairwise(views)])
    return _flow_residual(views[-1], views[0]) > MOST_ALIGNED_SEAM * usual(residuals)


def _flow_residual(first: np.ndarray, second: np.ndarray) -> float:
    """By how many levels two RGBA views differ, once optical flow has laid each on the other."""
    residuals = []
    for fixed, moving in ((first, second), (second, first)):
        [moved] = warped_by_flow(on_grey(fixed), on_grey(moving), [moving], finest=0)
        difference = blurred(fixed - moved.astype(np.float32), sigma=1.5)
        inside = np.maximum(fixed[..., 3], moved[..., 3]) > 127
        residuals.append(np.sqrt(np.square(difference[inside]).sum() / (4 * inside.sum() + 1)))
    return float(np.mean(residuals))
