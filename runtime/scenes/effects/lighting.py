"""The lamps and the colour of a light, for one sprite or for a whole scene."""

import math
import random
from typing import NamedTuple

import numpy as np

from gddne.runtime.scenes.style import Style

SKY, MOST_LAMPS, LAMP = (0.25, 0.8), 3, (0.15, 0.7)
USUAL_LAMP, LAMP_SPREAD = (0, -0.6, 0.6), 0.6  # above the scene, on the camera's side
WARMTH_SHARE, TINT_SHARE = 0.7, 0.3  # of a colour cast: lamps differ mostly from blue to orange
LOWEST_LAMP = 0.7  # the sine of its height, at least, so that shadows stay short


class Lamps(NamedTuple):
    directions: list[np.ndarray]  # x points right, y down, and z at the camera
    powers: list[float]  # of the sky, and then of each lamp


class Lighting(NamedTuple):
    """What all the things in a scene share."""

    lamps: Lamps
    relights: bool
    cast: list[float]
    tilt: float  # degrees by which the camera looks down on what shadows fall on
    slope: tuple[float, float] | None  # of a cast shadow, right and away, for each unit of height


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector)


def draw_lamps(rng: random.Random) -> Lamps:
    count = rng.randint(1, MOST_LAMPS)
    ways = [unit(np.array([rng.gauss(x, LAMP_SPREAD) for x in USUAL_LAMP])) for _ in range(count)]
    return Lamps(ways, [rng.uniform(*SKY), *(rng.uniform(*LAMP) for _ in ways)])


def draw_cast(rng: random.Random) -> list[float]:
    """The shifts of red, green and blue, from -1 to 1."""
    warmth = rng.uniform(-1, 1)
    return [WARMTH_SHARE * way * warmth + TINT_SHARE * rng.uniform(-1, 1) for way in (1, 0, -1)]


def draw_lighting(tilt: float, style: Style, rng: random.Random) -> Lighting:
    """The first lamp casts the shadows."""
    lamps, slope = draw_lamps(rng), None
    if rng.random() < style.shadows:
        (right, down, near), angle = lamps.directions[0].tolist(), math.radians(tilt)
        sin, cos = math.sin(angle), math.cos(angle)
        height = max(LOWEST_LAMP, near * sin - down * cos)
        slope = -right / height, (down * sin + near * cos) / height
    return Lighting(lamps, rng.random() < style.relight, draw_cast(rng), tilt, slope)
