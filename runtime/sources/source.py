"""What the bank needs from anything that supplies sprites."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from gddne.runtime.sources.bank import Sprite


class Source(Protocol):
    name: str  # the class
    count: int  # how many sprites it has
    transformed: bool  # sprite i already shows combination i % 22 of the paper's transforms

    @property
    def unit(self) -> float:
        """About how many pixels the object spans in its sprites."""

    def identity(self) -> dict[str, Any]:
        """What a dataset records of it; two sources with the same give the same sprites."""

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]: ...
