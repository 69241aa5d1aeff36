"""The fast recipe's targets: every real view, and warped ones on and between the nodes."""

from dataclasses import dataclass

import numpy as np

from gddne.repro.capture.views import Views
from gddne.repro.teach.field import on_black, to_field
from gddne.repro.teach.lattice import Lattice
from gddne.repro.teach.track import Track
from gddne.repro.teach.training_set import TrainingSet
from gddne.runtime.console import progress
from gddne.runtime.model.poses import MAX_RING_GAP, rings_of, widest_step
from gddne.runtime.parallel import threaded, usable_cores

REAL_SHARE = 0.2  # the least share of all teaching that real views get


@dataclass(frozen=True)
class TeacherViews:
    poses: np.ndarray  # (N, 2)
    fields: np.ndarray  # float16 (N, H, W, 4)
    shares: np.ndarray  # (N,), summing to 1

    def training_set(self, transforms: bool) -> TrainingSet:
        def pixels(field: np.ndarray) -> np.ndarray:
            return (on_black(field.astype(np.float32)) * 255 + 0.5).astype(np.uint8)

        return TrainingSet(
            self.poses, np.stack(list(threaded(pixels, self.fields))), self.shares, transforms
        )


def teach(keys: Views, lattice: Lattice) -> TeacherViews:
    rings = rings_of(keys.poses)
    heights, rows = np.array(list(rings)), lattice.elevations
    # Each column is followed by one half a step on, which also has the points between the rows.
    azimuths = np.sort((lattice.azimuths[:, None] + [0, 180 / len(lattice.azimuths)]).ravel() % 360)
    on_column = np.isin(azimuths, lattice.azimuths)
    middles = ((rows[1:] + rows[:-1]) / 2)[np.diff(rows) <= MAX_RING_GAP]
    between = np.sort(np.concatenate([heights, middles]))
    columns = [(a, rows if on else between) for a, on in zip(azimuths, on_column)]
    starts = np.cumsum([len(keys)] + [len(elevations) for _, elevations in columns])
    fields = np.empty((starts[-1], *keys.rgba.shape[1:]), np.float16)

    def ring_track(ring: np.ndarray) -> Track:
        turn = keys.azimuth[ring]
        return Track(turn, lambda at: to_field(keys.rgba[ring[at]]), widest_step(turn), loops=True)

    def work_along(stretch: np.ndarray) -> None:
        tracks = [ring_track(ring) for ring in rings.values()]
        for index in stretch:
            azimuth, elevations = columns[index]
            stack = [track.at(azimuth) for track in tracks]
            upwards = Track(heights, stack.__getitem__, MAX_RING_GAP, loops=False)
            fields[starts[index] : starts[index + 1]] = [upwards.at(e) for e in elevations]
            bar.update()

    with progress(None, "in-between views", total=len(columns)) as bar:
        for index, field in enumerate(threaded(to_field, keys.rgba)):
            fields[index] = field
        list(threaded(work_along, np.array_split(np.arange(len(columns)), usable_cores())))
    made = [(azimuth, elevation) for azimuth, elevations in columns for elevation in elevations]
    shares = np.ones(len(fields))
    shares[: len(keys)] = max(1, REAL_SHARE / (1 - REAL_SHARE) * len(made) / len(keys))
    return TeacherViews(np.concatenate([keys.poses, made]), fields, shares / shares.sum())
