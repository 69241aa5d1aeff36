"""What the bank needs from anything that supplies sprites."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from gddne.runtime.model.poses import PoseRange, within
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.settings import flag
from gddne.runtime.sources.bank import Sprite


@dataclass(frozen=True)
class SpriteNeeds:
    """What the scenes ask of every source."""

    model: ModelSettings = field(default_factory=ModelSettings)
    views: int = 0  # that a model draws
    largest_pixels: float = math.inf  # the most that a pasted object spans
    elevation: tuple[float, float] | None = None
    shadows: bool = False
    shots: bool = False
    paper_transforms: bool = False
    azimuth: tuple[float, float] | None = None

    def allowed(self, ranges: tuple[PoseRange, ...]) -> tuple[PoseRange, ...]:
        """The parts of these poses that scenes may show."""
        return within(ranges, self.azimuth or (0, 360), self.elevation or (-90, 90))

    @property
    def filters(self) -> str:
        """The flags that limit the poses, for a message."""
        return " and ".join(flag(name) for name in ("elevation", "azimuth") if getattr(self, name))


def as_stated(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The angles of a source whose cameras were not measured."""
    return poses, np.pad(poses, ((0, 0), (0, 1)))


class Source(Protocol):
    name: str  # the class
    count: int  # how many sprites it has
    transformed: bool  # sprite i already shows combination i % 22 of the paper's transforms

    @property
    def extent(self) -> float:
        """About how many pixels the object spans in its sprites."""

    def identity(self) -> dict[str, Any]:
        """What a dataset records of it; two sources with the same give the same sprites."""

    def angles(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sprite's pose, and its camera's azimuth, elevation and roll. NaN if it has none."""

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]: ...


@runtime_checkable
class Thinnable(Protocol):
    """A source whose sprites may take too much room."""

    @property
    def bank_bytes(self) -> float: ...

    def thin(self, share: float) -> None:
        """Keep about this share of the sprites, evenly spread."""
