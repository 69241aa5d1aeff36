"""What every layout does."""

import math
import random
from typing import NamedTuple

import numpy as np

from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.effects.lighting import Lighting
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.sources.sides import Choice, Sides

UNKNOWN_SIZE = 0.7, 1  # a class's size in one scene, if the real ones are not known
OWN_EXPOSURE = 0.3  # the share of an object's change of light that is not the whole scene's


class Thing(NamedTuple):
    """A planned object or distractor, with what a layout has to know of it."""

    instance: PlannedInstance
    sides: Sides
    size: float  # over the largest object's


class Layout:
    """One scene's arrangement. Making it reads no pixels, and settles which sprites it needs."""

    instances: list[PlannedInstance]  # from front to back
    lighting: Lighting | None = None  # None if each thing has a light of its own

    def __init__(
        self,
        planned: list[PlannedInstance],
        spots: np.ndarray | None,
        style: Style,
        rng: random.Random,
    ) -> None:
        """`spots` are (N, 2) x and y from the background's stand mask, if it has one."""
        self.spots, self.style, self.rng = spots, style, rng
        self.instances = self.arrange(planned)

    def arrange(self, planned: list[PlannedInstance]) -> list[PlannedInstance]:
        """Choose each thing's view and size."""
        return planned

    def furnish(self, scene: np.ndarray, photo: np.ndarray) -> None:
        """Draw what the things rest on. It may be made from a piece of the `photo`."""

    def place(self, sprites: list[WarpedSprite], behind: list[BackgroundObject]) -> list[Placement]:
        """From front to back, without those that the style's bounds forbid."""
        raise NotImplementedError

    def things(self, planned: list[PlannedInstance]) -> list[Thing]:
        """Under one light, and with one size for each class."""
        sizes, things = dict[int | None, float](), []
        for each in planned:
            assert each.sides
            own, shared = each.transform.log_brightness, planned[0].transform
            light = each.transform._replace(
                log_brightness=OWN_EXPOSURE * own + (1 - OWN_EXPOSURE) * shared.log_brightness,
                log_saturation=shared.log_saturation,
            )
            size = each.size or sizes.setdefault(each.category, self.rng.uniform(*UNKNOWN_SIZE))
            things.append(Thing(each._replace(transform=light), each.sides, size))
        return things

    def within_scale(self, pixels: float) -> float:
        low, high = (share * min(self.style.size) for share in self.style.scale)
        return min(max(pixels, low), high)


def shown(
    instance: PlannedInstance, view: Choice, pixels: float, lean: float, shade: float = 1
) -> PlannedInstance:
    """In this view, leaning to the right by `lean` radians, and with this share of its light."""
    transform = instance.transform._replace(
        rotation_radians=(-view.lean if instance.mirrored else view.lean) - lean,
        log_brightness=instance.transform.log_brightness + math.log(shade),
    )
    return instance._replace(sprite=view.sprite, pixels=pixels, transform=transform)
