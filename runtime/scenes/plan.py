"""What scene N holds. It depends on the sprites' numbers, the style, the seed and N."""

import math
import random
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gddne.runtime.scenes.sampling import even_pick, weighted_pick
from gddne.runtime.scenes.style import Style
from gddne.runtime.transform import COMBINATIONS, Transform, transforms_in_turn

DISTRACTOR_SIZES = (0.25, 0.85)  # over an object's: a detector's false hits are mostly small
# Pastes from a class's captures, for each one of a cut-out from a camera. Those show few sides.
FILMED_FOR_ONE_SEEN = 2
DEPTH_JITTER = 0.05  # of the range of scales, among objects that have their real sizes
USUAL_NEARNESS = 0.4  # the likeliest place in the range of scales
Tint = tuple[float, ...]  # gains in red, green and blue
AS_SEEN = 1.0, 1.0, 1.0  # the tint of a cut-out from the scenes' own camera


class SpriteRange(NamedTuple):
    """One source's sprites in the bank."""

    first: int
    size: int
    transformed: bool = False
    model_made: bool = False  # a detector found them, so validation never shows them


@dataclass(frozen=True)
class SpriteIndex:
    """Where in the bank each kind of sprite is, and how the classes are weighted."""

    by_class: tuple[tuple[SpriteRange, ...], ...]
    shares: tuple[float, ...]  # of the classes, cumulative, so the last is 1
    sizes: tuple[float, ...] | None  # of the classes, over the largest's
    tints: tuple[Tint | None, ...]  # of the classes
    distractors: SpriteRange | None
    shapes: SpriteRange | None
    count: int


class PlannedInstance(NamedTuple):
    """An object or a distractor."""

    sprite: int
    category: int | None  # None for a distractor
    pixels: float  # that the sprite's extent spans in the scene
    transform: Transform  # still to be applied
    paper_transform: tuple[float, ...] | None = None  # the paper's t, whoever applies it
    made: bool = False  # a distractor that is a made shape
    model_made: bool = False
    tint: Tint | None = None  # if it is known how the scenes' camera shows it


class ScenePlan(NamedTuple):
    split: str
    instances: list[PlannedInstance]  # from front to back
    on_real_photo: bool


def _nearness(rng: random.Random) -> float:
    """A place in the range of scales. Its ends are rare, so a wide range costs little."""
    return rng.triangular(0, 1, USUAL_NEARNESS)


def _in_turn(sources: tuple[SpriteRange, ...], split: str) -> list[SpriteRange]:
    """A class's sources, each as often as it is pasted."""
    filmed = [source for source in sources if not source.model_made]
    seen = [source for source in sources if source.model_made and split == "train"]
    return filmed * FILMED_FOR_ONE_SEEN + seen * len(filmed) if seen else filmed


@dataclass(frozen=True)
class Planner:
    sprites: SpriteIndex
    style: Style
    seed: int
    val: float
    real_share: float

    def stream(self, index: int, step: str) -> random.Random:
        """The random numbers of one step of a scene. A change to one step leaves the rest alone."""
        return random.Random((zlib.crc32(step.encode()) << 64 | self.seed) << 32 | index)

    def split(self, index: int) -> str:
        """One scene at a random place in each block of 1 / val goes to validation."""
        if not self.val:
            return "train"
        block = math.floor(index * self.val + 1e-9)
        first, end = (math.ceil((at - 1e-9) / self.val) for at in (block, block + 1))
        # The second scene is the first block's, so that the smallest dataset has both splits.
        place = self.stream(block, "split").randrange(first, end) if block else 1
        return "val" if index == place else "train"

    def plan(self, index: int) -> ScenePlan:
        style, split, rng = self.style, self.split(index), self.stream(index, "plan")
        real = rng.random() < self.real_share and split == "train"
        objects, distractors = rng.randint(*style.objects), rng.randint(*style.distractor_count)
        objects *= rng.random() >= style.empty
        nearness = _nearness(rng)  # objects with real sizes all stand at about this one distance
        instances = [self._object(index, split, n, nearness, rng) for n in range(objects)]
        if kinds := [kind for kind in (self.sprites.distractors, self.sprites.shapes) if kind]:
            instances += (self._distractor(rng.choice(kinds), rng) for _ in range(distractors))
        rng.shuffle(instances)
        return ScenePlan(split, instances, real)

    def _distractor(self, source: SpriteRange, rng: random.Random) -> PlannedInstance:
        sprite, made = source.first + rng.randrange(source.size), source == self.sprites.shapes
        pixels = self._pixels(_nearness(rng)) * rng.uniform(*DISTRACTOR_SIZES)
        return PlannedInstance(sprite, None, pixels, self._transform(rng), made=made)

    def _object(
        self, index: int, split: str, number: int, nearness: float, rng: random.Random
    ) -> PlannedInstance:
        # Each of the paper's combinations covers the classes and views evenly by itself.
        cycle = len(COMBINATIONS) if self.style.paper_transforms else 1
        most, seeds = self.style.objects[1], (self.seed, index % cycle)
        slot = index // cycle * most + number
        category, draw = weighted_pick(slot, self.sprites.shares, most, seeds)
        own = _in_turn(self.sprites.by_class[category], split)
        draw, which = divmod(draw, len(own))
        source, transform = own[which], self._transform(rng)
        # Of a net that applies the combinations itself, take a sprite that has this scene's.
        step = cycle if source.transformed else 1
        view = even_pick(draw, source.size // step, (*seeds, category, which)) * step + index % step
        paper_t = None
        if self.style.paper_transforms:
            row = view if source.transformed else slot * cycle + index % cycle
            drawn = transforms_in_turn(np.array([row]), self.seed)[0].tolist()
            paper_t = tuple(round(value, 5) for value in drawn)
            if not source.transformed:
                transform = Transform(*(a + b for a, b in zip(transform, drawn)))
        if sizes := self.sprites.sizes:
            nearness = (1 - DEPTH_JITTER) * nearness + DEPTH_JITTER * rng.random()
            pixels = self._pixels(nearness) * sizes[category]
        else:
            pixels = self._pixels(_nearness(rng))
        sprite, unchecked = source.first + view, source.model_made
        tint = AS_SEEN if unchecked else self.sprites.tints[category]
        return PlannedInstance(sprite, category, pixels, transform, paper_t, False, unchecked, tint)

    def _pixels(self, nearness: float) -> float:
        low, high = self.style.scale
        return min(self.style.size) * low * (high / low) ** nearness

    def _transform(self, rng: random.Random) -> Transform:
        style = self.style
        stretch = math.log1p(style.stretch) * rng.uniform(-0.5, 0.5)
        is_turned = style.any_way_up and rng.random() < style.any_way_up
        return Transform(
            log_stretch_x=stretch,
            log_stretch_y=-stretch,
            rotation_radians=math.radians(
                rng.uniform(*(-180, 180) if is_turned else style.rotation)
            ),
            log_brightness=math.log(2) * style.exposure * rng.uniform(-1, 1),
            log_saturation=2 * style.colour * rng.uniform(-1, 1),
        )
