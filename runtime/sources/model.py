"""Sprites drawn by a generator."""

import math
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from gddne.runtime.classes import class_name
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.model.cameras import rotations
from gddne.runtime.model.choose import choose, start
from gddne.runtime.model.poses import sample_poses
from gddne.runtime.parallel import threaded
from gddne.runtime.sources.bank import MIN_KEPT, VIEW_FILL, Sprite, make_sprite
from gddne.runtime.sources.source import SpriteNeeds, as_stated
from gddne.runtime.transform import transforms_in_turn


class ModelSource:
    def __init__(self, model: Path, needs: SpriteNeeds) -> None:
        self.path, self.provider, self.card = choose(model, needs.model)
        self.name, self.count = class_name(self.card.name, model), needs.views
        self.size = math.ceil(min(self.card.photo_pixels, needs.largest_pixels))  # 0: the net's
        self.extent, self.seed = self.size or self.card.pixels * self.card.fill, needs.model.seed
        self.transformed = needs.paper_transforms and self.card.learned_transforms
        self.covered = needs.allowed(self.card.covered)
        if not self.covered:
            heights = sorted({f"{each.elevation_from:g}" for each in self.card.covered}, key=float)
            cause = f"it was filmed from {', '.join(heights)} degrees, outside {needs.filters}"
            raise GddneError(model, cause, f"Widen {needs.filters}, or film it from there.")
        if needs.shots:
            cause = "a model has no untouched shot to blend the background or the shadow with"
            raise GddneError(model, cause, "Use the capture's cut-outs as the source.")

    @property
    def bank_bytes(self) -> float:
        """Of views at the photos' resolution. The net's own are too small to count."""
        return self.count * VIEW_FILL * 4 * self.size**2

    def thin(self, share: float) -> None:
        if self.size:
            self.count = max(min(self.count, MIN_KEPT), round(share * self.count))

    def identity(self) -> dict[str, Any]:
        return {
            "class": self.name,
            "file": file_digests([self.path])[0],
            "precision": self.card.precision,
            "provider": self.provider,
        }

    def angles(self) -> tuple[np.ndarray, np.ndarray]:
        poses = sample_poses(self.covered, np.arange(self.count), self.seed)
        texture = start(self.path, self.provider).texture if self.size else None
        return (poses, texture.rig.cameras(poses)[:, :3]) if texture else as_stated(poses)

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        generator = start(self.path, self.provider)

        def draw(batch: np.ndarray) -> list[Sprite | None]:
            poses = sample_poses(self.covered, batch, self.seed)
            t = transforms_in_turn(batch, self.seed) if self.transformed else None
            views, texture = generator.views(poses, t, self.size or None), generator.texture
            measured = rotations(texture.rig.cameras(poses)) if texture else repeat(None)
            return [
                make_sprite(
                    view.on_black,
                    self.extent * view.extent,
                    pose,
                    normals=view.normals(),
                    rotation=rotation,
                )
                for view, pose, rotation in zip(views, poses.tolist(), measured)
            ]

        batches = np.split(indices, range(generator.batch, len(indices), generator.batch))
        for sprites in threaded(draw, batches, workers):
            yield from sprites
