"""What the net is shown. Batch i depends on the seed and i alone, so a run resumes exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gddne.repro.capture.views import Views
from gddne.runtime.errors import GddneError
from gddne.runtime.images import premultiply
from gddne.runtime.model.poses import RING_TOLERANCE, azimuth_apart, rings_of, view_codes
from gddne.runtime.transform import COMBINATIONS, apply_transform, draw_transform


@dataclass(frozen=True)
class Batch:
    view: np.ndarray  # (N, 4)
    transform: np.ndarray  # (N, 8)
    target: np.ndarray  # uint8 (N, H, W, 4), premultiplied
    depth: np.ndarray | None = None  # float16 (N, 1, H, W)

    def blobs(self, move: Callable[[np.ndarray], Any] = np.float32) -> dict[str, Any]:
        """The net's inputs by name. `move` makes float32 of an array, on whatever device."""
        target = move(self.target.transpose(0, 3, 1, 2)) / 255
        codes = {"view": move(self.view), "transform": move(self.transform)}
        codes |= {} if self.depth is None else {"depth_target": move(self.depth)}
        return codes | {"rgb_target": target[:, :3], "matte_target": target[:, 3:]}


@dataclass(frozen=True)
class TrainingSet:
    poses: np.ndarray  # (N, 2)
    on_black: np.ndarray  # uint8 (N, H, W, 4), premultiplied
    shares: np.ndarray | None = None  # how often each is shown; None for equally often
    transforms: bool = False
    depth: np.ndarray | None = None  # float16 (N, H, W)

    @classmethod
    def of(cls, keys: Views, transforms: bool = False) -> TrainingSet:
        return cls(keys.poses, np.stack(list(map(premultiply, keys.rgba))), None, transforms)

    def batch(self, seed: int, index: int, size: int) -> Batch:
        rng = np.random.default_rng([seed, index])
        picks = rng.choice(len(self.poses), size, p=self.shares)
        target, t = self.on_black[picks], np.zeros((size, 8), np.float32)
        if self.transforms:
            for row, combination in enumerate(rng.integers(len(COMBINATIONS), size=size)):
                t[row] = draw_transform(COMBINATIONS[combination], rng)
                target[row] = apply_transform(target[row], t[row])
        depth = None if self.depth is None else self.depth[picks, None]
        return Batch(view_codes(self.poses[picks]), t, target, depth)


def choose_keys(views: Views, per_ring: int | None, held_out: tuple[float, ...] | None) -> Views:
    """The views to train on: `per_ring` evenly spaced ones from each ring that is not held out."""
    rings = rings_of(views.poses)
    heights = ", ".join(f"{height:g}" for height in rings)
    for wanted in held_out or ():
        if not any(abs(height - wanted) <= RING_TOLERANCE for height in rings_of(views.poses)):
            cause = f"the capture has no ring at {wanted:g} degrees"
            raise GddneError("--hold-out-rings", cause, f"Its rings are at {heights}.")
        rings = {h: ring for h, ring in rings.items() if abs(h - wanted) > RING_TOLERANCE}
    if not rings:
        raise GddneError("--hold-out-rings", "it leaves nothing to train on", "Keep a ring.")
    chosen = []
    for ring in rings.values():
        if per_ring and per_ring < len(ring):
            azimuths = views.azimuth[ring]
            even = azimuths[0] + np.arange(per_ring) * 360 / per_ring
            ring = ring[azimuth_apart(even[:, None], azimuths).argmin(1)]
        chosen.append(ring)
    return views.take(np.unique(np.concatenate(chosen)))
