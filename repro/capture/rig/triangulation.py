"""Bundle adjustment's equations: how far matches are from showing one point, and why."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gddne.repro.capture.rig.matches import Matches
from gddne.runtime.model.cameras import matrices

STEP = 1e-6  # for derivatives
NEAREST = 0.3  # of the camera's distance: a nearer point comes from a false match


class Linearised(NamedTuple):
    errors: np.ndarray  # (M, 2 K): each view's error in x and y, where a view spans 2
    jacobian: sparse.csr_array  # of the flattened errors, by the flattened cameras
    depths: np.ndarray  # (M,): of each point, in the first of its views


def _planes(own: np.ndarray, at: np.ndarray) -> np.ndarray:
    """(M, K, 2, 4): the two planes that meet in the ray of each of these places in a view."""
    return own[:, :, :2] - at[..., None] * own[:, :, 3:]


def _pseudo_inverse(rows: np.ndarray) -> np.ndarray:
    return np.linalg.inv(rows.mT @ rows + 1e-7 * np.eye(3)) @ rows.mT


def linearised(cameras: np.ndarray, matches: Matches) -> Linearised:
    """Each point is triangulated, and taken to follow any change of the cameras."""
    (count, seen_by), numbers = matches.views.shape, cameras.shape[1]
    now = matrices(cameras)
    own = now[matches.views]
    planes = _planes(own, matches.points).reshape(count, 2 * seen_by, 4)
    points = np.ones((count, 4))
    points[:, :3] = -(_pseudo_inverse(planes[..., :3]) @ planes[..., 3:])[..., 0]

    shown = np.einsum("mkij,mj->mki", own, points)
    w = shown[..., 3:].clip(min=NEAREST)
    at = shown[..., :2] / w
    by_point = (_planes(own, at) / w[..., None]).reshape(planes.shape)[..., :3]
    unexplained = np.eye(2 * seen_by) - by_point @ _pseudo_inverse(by_point)
    errors = (unexplained @ (at - matches.points).reshape(count, 2 * seen_by, 1))[..., 0]

    slopes = np.stack([matrices(cameras + step) - now for step in STEP * np.eye(numbers)], 1) / STEP
    moves = np.einsum("mkpij,mj->mkip", slopes[matches.views], points)
    by_camera = _planes(moves, at) / w[..., None]
    unexplained = unexplained.reshape(count, 2 * seen_by, seen_by, 2)
    entries = (unexplained.swapaxes(1, 2) @ by_camera).swapaxes(1, 2)  # (M, 2 K, K, numbers)
    columns = matches.views[:, None, :, None] * numbers + np.arange(numbers)
    starts = np.arange(errors.size + 1) * seen_by * numbers
    jacobian = sparse.csr_array(
        (entries.ravel(), np.broadcast_to(columns, entries.shape).ravel(), starts),
        shape=(errors.size, cameras.size),
    )
    return Linearised(errors, jacobian, shown[:, 0, 2])
