"""A ring's photos, whether they are files or a video's frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gddne.repro.capture.footage import video
from gddne.repro.capture.footage.ring import Ring
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, reduced
from gddne.runtime.photos.clips import is_video

BLANK_SIDE = 1920
SAME_ASPECT = 0.02  # relative difference between the shapes of a blank shot and its ring's photos


@dataclass(frozen=True)
class Shot:
    name: str  # a still's path in the capture folder; for a video, `el15/frame00123.jpg`
    position: int  # a still's place in its ring, or a frame's number
    azimuth: float | None
    source: Path
    quarter_turns: int = 0  # anticlockwise, that undo an orientation tag which is wrong


class RingFootage(ABC):
    ring: Ring
    shots: list[Shot]
    aspect: float  # its first photo's width over its height

    @abstractmethod
    def loaders(self) -> Iterator[Callable[[], np.ndarray]]:
        """A function for each shot, which loads it as RGB, or as RGBA if it has its own matte."""

    @abstractmethod
    def samples(self, shots: Sequence[Shot], most: int) -> dict[int, np.ndarray]:
        """Reduced RGB photos by position, evenly spaced over the stretch that these shots cover."""

    @abstractmethod
    def photo(self, name: str | None) -> tuple[Shot, np.ndarray] | None:
        """The whole RGB photo of that name if the ring has it; with no name, its first."""

    def brings_matte(self, shot: Shot) -> bool:
        return False

    @cached_property
    def blank(self) -> np.ndarray | None:
        """The shot of the set without the object, as float32 RGB."""
        if (path := self.ring.blank) is None:
            return None
        if is_video(path):
            blank = np.median(list(video.scan_video(path).samples.values())[::4], 0)
        else:
            blank = reduced(read_image(path, least_side=BLANK_SIDE // 2), BLANK_SIDE)
        if abs(blank.shape[1] / blank.shape[0] / self.aspect - 1) > SAME_ASPECT:
            cause = f"it is not the shape of {self.ring.files[0].name}"
            raise GddneError(path, cause, "Shoot it in the same camera mode, or remove it.")
        return blank.astype(np.float32)
