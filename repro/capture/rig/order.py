"""Whether stills that state no azimuths can be the one even turn that they are taken for."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from gddne.repro.capture.frames import KeyedRing
from gddne.repro.capture.rig.framing import in_one_window
from gddne.runtime.errors import GddneError

FEWEST_TO_JUDGE = 10
SAME = 3.0  # levels; views that differ by less could come in any order


def check_is_turn(keyed: KeyedRing) -> None:
    ring, frames = keyed.ring, [frame for frame in keyed.frames if frame.file]
    if ring.is_video or ring.azimuths or ring.elevation is None or len(frames) < FEWEST_TO_JUDGE:
        return
    views = in_one_window(frames, 48).astype(np.float32)
    looks = np.array([cv2.GaussianBlur(view, (0, 0), 2)[::3, ::3].ravel() for view in views])
    apart = cdist(looks, looks) / np.sqrt(looks.shape[1])
    ends_found = keyed.frames[0].file and keyed.frames[-1].file
    if _shuffled(apart):
        fault = "each is no more like the next than like any other"
    elif ends_found and _open_ended(apart):
        fault = f"{frames[-1].name} does not lead back to {frames[0].name}"
    else:
        return
    raise GddneError(
        ring.path,
        f"the {len(keyed.frames)} stills of {ring.label} are not one even turn: {fault}",
        "Pass --rings if they are several turns, --names or a views.csv to give their angles,"
        " --unposed if they were posed by hand, or --keep-doubtful if they are a turn.",
    )


def _shuffled(apart: np.ndarray) -> bool:
    """Whether the next still is, on the whole, further off than each one's fourth nearest."""
    step, near = apart.diagonal(1).mean(), np.sort(apart)[:, 4].mean()
    # A square box is most like itself a quarter turn on, which shows an order all the same.
    repeat = min(np.roll(apart, round(len(apart) / n), 1).diagonal().mean() for n in (2, 3, 4))
    return bool(repeat > 0.8 * step and step > max(0.5 * np.median(apart), 1.15 * near, SAME))


def _open_ended(apart: np.ndarray) -> bool:
    """Whether the step from last to first stands out. One spoilt still would make two such."""
    steps = apart.diagonal(1)
    return bool(apart[0, -1] > 1.6 * max(np.percentile(steps, 95), steps[0], steps[-1], SAME))
