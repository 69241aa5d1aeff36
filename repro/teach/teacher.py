"""The fast recipe's targets: every real view, and a teacher's views on and between the nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gddne.repro.capture.views import Views
from gddne.repro.teach.field import on_black, to_field
from gddne.repro.teach.lattice import Lattice
from gddne.repro.teach.training_set import TrainingSet
from gddne.runtime.console import progress
from gddne.runtime.model.poses import MAX_RING_GAP, rings_of
from gddne.runtime.parallel import threaded, usable_cores

REAL_SHARE = 0.2  # the least share of all teaching that real views get


class Teacher(Protocol):
    """Draws the object in poses that nobody filmed. Threads share one."""

    def fields_at(self, poses: np.ndarray) -> Iterator[np.ndarray]:
        """A field for each (azimuth, elevation). The poses come sorted by azimuth."""


@dataclass(frozen=True)
class Targets:
    poses: np.ndarray  # (N, 2)
    fields: np.ndarray  # float16 (N, H, W, 4), or with the depth as a fifth channel
    shares: np.ndarray  # (N,), summing to 1

    def training_set(self, transforms: bool) -> TrainingSet:
        def pixels(field: np.ndarray) -> np.ndarray:
            return (on_black(field[..., :4].astype(np.float32)) * 255 + 0.5).astype(np.uint8)

        views = np.stack(list(threaded(pixels, self.fields)))
        depth = self.fields[..., 4].copy() if self.fields.shape[3] > 4 else None
        return TrainingSet(self.poses, views, self.shares, transforms, depth)


def _wanted_poses(keys: Views, lattice: Lattice, between_rows: bool) -> np.ndarray:
    """Each column of nodes, then one half a step on, at the rings and maybe between the rows."""
    rows, half_step = lattice.elevations, 180 / len(lattice.azimuths)
    middles = ((rows[1:] + rows[:-1]) / 2)[np.diff(rows) <= MAX_RING_GAP]
    between = np.sort([*rings_of(keys.poses), *(middles if between_rows else ())])
    azimuths = np.sort((lattice.azimuths[:, None] + [0, half_step]).ravel() % 360)
    return np.array(
        [(a, e) for a in azimuths for e in (rows if a in lattice.azimuths else between)]
    )


def make_targets(
    teacher: Teacher, keys: Views, lattice: Lattice, key_depths: np.ndarray | None = None
) -> Targets:
    """With `key_depths` (N, H, W), the teacher's fields must have a depth too."""
    # Photos colour a net's depth, so views between the rows would cost more than they add.
    poses = np.concatenate([keys.poses, _wanted_poses(keys, lattice, key_depths is None)])
    channels, made = 4 + (key_depths is not None), len(poses) - len(keys)
    fields = np.empty((len(poses), *keys.rgba.shape[1:3], channels), np.float16)
    if key_depths is not None:
        fields[: len(keys), ..., 4] = key_depths

    def draw(indices: np.ndarray) -> None:
        for index, field in zip(indices, teacher.fields_at(poses[indices])):
            fields[index] = field[..., :channels]
            bar.update()

    with progress(None, "in-between views", total=made) as bar:
        for index, field in enumerate(threaded(to_field, keys.rgba)):
            fields[index, ..., :4] = field
        list(threaded(draw, np.array_split(np.arange(len(keys), len(poses)), usable_cores())))
    shares = np.ones(len(fields))
    shares[: len(keys)] = max(1, REAL_SHARE / (1 - REAL_SHARE) * made / len(keys))
    return Targets(poses, fields, shares / shares.sum())
