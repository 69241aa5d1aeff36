"""What every way of matting a ring provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

import numpy as np

from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.matting.cutout import Cutout

SUPPLIED, BY_COLOUR, BY_SAM, PROPAGATED = "your matte", "colour", "SAM", "between SAM's frames"


class AmbiguousError(Exception):
    """Its text says why the object cannot be told from the other things."""


class Doubt(StrEnum):
    """Why a frame is left out. One that fails several checks is given the first."""

    NO_OBJECT = "no object"
    REPEAT = "repeats the first"
    CUT_OFF = "cut off"
    BLURRED = "blurred"
    BUSY_BACKDROP = "busy backdrop"
    TOUCHED = "something touches it"
    PART_MISSING = "part missing"
    UNSURE_OUTLINE = "unsure outline"
    HOLDS_DISC = "holds the disc"
    LOPSIDED = "lopsided"
    ODD_MATTE = "odd matte"


@dataclass(frozen=True)
class Matte:
    cutout: Cutout | None
    method: str  # how it was made: one of the four above
    # Each check's measure over its limit, so that more than 1 fails it.
    checks: dict[Doubt, float] = field(default_factory=dict)


class Matting(Protocol):
    """A way of matting, fitted to one ring."""

    samples: list[np.ndarray]  # the reduced photos that it was fitted to, evenly spaced

    def matte(self, shot: Shot, photo: np.ndarray) -> Matte:
        """From one of the ring's shots and its RGB photo. Threads call this at the same time."""


FitMatting = Callable[[RingFootage, Sequence[Shot]], Matting]  # to the shots that need a matte
