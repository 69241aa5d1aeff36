"""One thing in a scene, before it has any pixels."""

from typing import NamedTuple

from gddne.runtime.sources.sides import Sides
from gddne.runtime.transform import Transform

Tint = tuple[float, ...]  # gains in red, green and blue
AS_SEEN = 1.0, 1.0, 1.0  # the tint of a cut-out from the scenes' own camera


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
    mirrored: bool = False
    drawn_roll: float = 0  # radians by which the net has turned its sprite already
    size: float | None = None  # over the largest object's, if that is known
    sides: Sides | None = None  # of its source, if a layout needs them
    at: tuple[float, float] = (0, 0)  # the place that its layout has chosen for it
    height: float = 0  # in pixels, of its top above what its shadow falls on
