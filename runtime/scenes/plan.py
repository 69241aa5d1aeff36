"""What scene N holds. It depends on the stock, the style, the seed and N, and on no pixel."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gddne.runtime.scenes.sampling import even_pick, weighted_turn
from gddne.runtime.scenes.style import Style
from gddne.runtime.transform import COMBINATIONS, transforms_in_turn

DISTRACTOR_SIZES = (0.25, 0.85)  # over an object's: a detector's false hits are mostly small
ON_REAL_PHOTOS = 1 / 3  # of the usual number of things, since such a photo has its own


class SpriteRange(NamedTuple):
    """One source's sprites in the bank."""

    first: int
    size: int
    transformed: bool = False


@dataclass(frozen=True)
class SpriteIndex:
    """All that there is to paste."""

    sprite_ranges: tuple[tuple[SpriteRange, ...], ...]  # for each class
    shares: tuple[float, ...]  # of the classes, summed up to 1
    sizes: tuple[float, ...] | None  # of the classes, over the largest's
    distractors: SpriteRange | None
    shapes: SpriteRange | None
    sprites: int


class PlannedInstance(NamedTuple):
    sprite: int
    category: int | None  # None for a distractor
    pixels: float  # that the sprite's unit spans in the scene
    t: list[float]  # the transform still to be applied
    paper_t: tuple[float, ...] | None = None  # the paper's, whoever applies it
    made: bool = False


def _nearness(rng: random.Random) -> float:
    """A place in the range of scales. Its ends are rare, so a wide range costs little."""
    return rng.triangular(0, 1, 0.4)


@dataclass(frozen=True)
class Planner:
    sprite_index: SpriteIndex
    style: Style
    seed: int
    val: float
    real_share: float

    def split(self, index: int) -> str:
        """One scene at a random place in each block of 1 / val goes to validation."""
        if not self.val:
            return "train"
        block = math.floor(index * self.val + 1e-9)
        first, end = (math.ceil((at - 1e-9) / self.val) for at in (block, block + 1))
        # The second scene is the first block's, so that the smallest dataset has both splits.
        place = random.Random(f"{self.seed} val {block}").randrange(first, end) if block else 1
        return "val" if index == place else "train"

    def plan(self, index: int) -> tuple[list[PlannedInstance], bool, random.Random]:
        """The things from front to back, whether a real photo is behind them, and the dice."""
        style, rng = self.style, random.Random(self.seed << 32 | index)
        real = rng.random() < self.real_share and self.split(index) == "train"
        objects, distractors = (
            math.ceil(rng.randint(*span) * (ON_REAL_PHOTOS if real else 1))
            for span in (style.objects, style.distractor_count)
        )
        objects *= rng.random() >= style.empty
        nearness = _nearness(rng)  # objects with real sizes all stand at about this one distance
        instances = [self._object(index, number, nearness, rng) for number in range(objects)]
        sprite_ranges = [
            sprite_range
            for sprite_range in (self.sprite_index.distractors, self.sprite_index.shapes)
            if sprite_range
        ]
        for _ in range(distractors if sprite_ranges else 0):
            sprite_range = rng.choice(sprite_ranges)
            sprite = sprite_range.first + rng.randrange(sprite_range.size)
            pixels = self._pixels(_nearness(rng)) * rng.uniform(*DISTRACTOR_SIZES)
            instances.append(
                PlannedInstance(
                    sprite,
                    None,
                    pixels,
                    self._t(rng),
                    made=sprite_range == self.sprite_index.shapes,
                )
            )
        rng.shuffle(instances)
        return instances, real, rng

    def _object(
        self, index: int, number: int, nearness: float, rng: random.Random
    ) -> PlannedInstance:
        sprite_index, most = self.sprite_index, self.style.objects[1]
        # Each of the paper's combinations covers the classes and views evenly by itself.
        cycle = len(COMBINATIONS) if self.style.paper_transforms else 1
        slot, key = index // cycle * most + number, (self.seed, index % cycle)
        category, turn = weighted_turn(slot, sprite_index.shares, most, key)
        sprite_ranges = sprite_index.sprite_ranges[category]
        turn, source = divmod(turn, len(sprite_ranges))
        sprite_range, t, paper_t = sprite_ranges[source], self._t(rng), None
        if (
            sprite_range.transformed
        ):  # take a sprite that the net drew with this scene's combination
            view = even_pick(turn, sprite_range.size // cycle, (*key, category, source))
            view = view * cycle + index % cycle
        else:
            view = even_pick(turn, sprite_range.size, (*key, category, source))
        if self.style.paper_transforms:
            row = view if sprite_range.transformed else slot * cycle + index % cycle
            drawn = transforms_in_turn(np.array([row]), self.seed)[0].tolist()
            t = t if sprite_range.transformed else [a + b for a, b in zip(t, drawn)]
            paper_t = tuple(round(value, 5) for value in drawn)
        if sprite_index.sizes:
            pixels = (
                self._pixels(0.95 * nearness + 0.05 * rng.random()) * sprite_index.sizes[category]
            )
        else:
            pixels = self._pixels(_nearness(rng))
        return PlannedInstance(sprite_range.first + view, category, pixels, t, paper_t)

    def _pixels(self, nearness: float) -> float:
        low, high = self.style.scale
        return min(self.style.size) * low * (high / low) ** nearness

    def _t(self, rng: random.Random) -> list[float]:
        style = self.style
        stretch = math.log1p(style.stretch) * rng.uniform(-0.5, 0.5)
        rotation = math.radians(rng.uniform(*style.rotation))
        brightness = math.log(2) * style.exposure * rng.uniform(-1, 1)
        return [
            0,
            0,
            0,
            stretch,
            -stretch,
            rotation,
            brightness,
            2 * style.colour * rng.uniform(-1, 1),
        ]
