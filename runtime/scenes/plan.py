"""What scene N holds. It depends on the sprites' numbers, the style, the seed and N."""

import math
import random
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gddne.runtime.scenes.instance import AS_SEEN, PlannedInstance, Tint
from gddne.runtime.scenes.layouts.layout import Layout
from gddne.runtime.scenes.layouts.pile import Pile
from gddne.runtime.scenes.layouts.scatter import Scatter
from gddne.runtime.scenes.layouts.shelf import Shelf
from gddne.runtime.scenes.layouts.table import Table
from gddne.runtime.scenes.sampling import even_pick, weighted_pick
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.sides import Sides
from gddne.runtime.transform import COMBINATIONS, Transform, transforms_in_turn

# Pastes from a class's captures, for each one of a cut-out from a camera. Those show few sides.
FILMED_FOR_ONE_SEEN = 2
DEPTH_JITTER = 0.05  # of the range of scales, among objects that have their real sizes
USUAL_NEARNESS = 0.4  # the likeliest place in the range of scales
LAYOUTS = {"scatter": Scatter, "table": Table, "shelf": Shelf, "pile": Pile}


class SpriteRange(NamedTuple):
    """One source's sprites in the bank."""

    first: int
    size: int
    transformed: bool = False
    model_made: bool = False  # a detector found them, so validation never shows them
    sides: Sides | None = None  # if a layout needs them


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


class ScenePlan(NamedTuple):
    split: str
    instances: list[PlannedInstance]
    on_real_photo: bool
    layout: str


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
        return ScenePlan(split, instances, real, self.stream(index, "kind").choice(style.layout))

    def layout(self, index: int, plan: ScenePlan, spots: np.ndarray | None) -> Layout:
        """`spots` are where the background's stand mask lets things stand."""
        return LAYOUTS[plan.layout](plan.instances, spots, self.style, self.stream(index, "layout"))

    def _distractor(self, source: SpriteRange, rng: random.Random) -> PlannedInstance:
        sprite, made = source.first + rng.randrange(source.size), source == self.sprites.shapes
        pixels, size = self._pixels(_nearness(rng)), rng.uniform(*self.style.distractor_size)
        return PlannedInstance(
            sprite,
            None,
            pixels * size,
            self._transform(rng),
            made=made,
            mirrored=self.style.mirror and rng.random() < 0.5,
            size=size,
            sides=source.sides,
        )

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
        paper_t, drawn_roll = None, 0.0
        if self.style.paper_transforms:
            row = view if source.transformed else slot * cycle + index % cycle
            drawn = transforms_in_turn(np.array([row]), self.seed)[0].tolist()
            paper_t = tuple(round(value, 5) for value in drawn)
            if source.transformed:
                drawn_roll = Transform(*drawn).rotation_radians
            else:
                transform = Transform(*(a + b for a, b in zip(transform, drawn)))
        if sizes := self.sprites.sizes:
            nearness = (1 - DEPTH_JITTER) * nearness + DEPTH_JITTER * rng.random()
            pixels = self._pixels(nearness) * sizes[category]
        else:
            pixels = self._pixels(_nearness(rng))
        mirrored = self.style.mirror and rng.random() < 0.5
        return PlannedInstance(
            source.first + view,
            category,
            pixels,
            transform,
            paper_t,
            model_made=source.model_made,
            tint=AS_SEEN if source.model_made else self.sprites.tints[category],
            mirrored=mirrored,
            drawn_roll=-drawn_roll if mirrored else drawn_roll,
            size=sizes[category] if sizes else None,
            sides=source.sides,
        )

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
