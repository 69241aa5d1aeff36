"""What reaches into a fixed camera's picture and touches the object, as a hand does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gddne.repro.capture.boxes import Box, reduced, resized
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.masks import along_border, connected_to, dilated, opened
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.capture.matting.difference import Difference, first_guess

SIDE, SAMPLES = 128, 7
MOST_ELSEWHERE = 0.25  # of an arm's area; with more that is new, the camera has swayed
NOISE = 4.0  # levels


@dataclass(frozen=True)
class UsualPicture:
    picture: np.ndarray  # float32 RGB, small

    @classmethod
    def of(cls, footage: RingFootage, shots: Sequence[Shot]) -> "UsualPicture":
        photos = footage.samples(shots, SAMPLES).values()
        return cls(np.median([reduced(photo, SIDE) for photo in photos], 0).astype(np.float32))

    def intrusion(self, photo: np.ndarray, cutout: Cutout) -> float:
        """The area of what is new here and leads from the edge to the object, over the object's."""
        seen = resized(photo, self.picture.shape[1::-1]).astype(np.float32)
        seen *= np.median((self.picture[::4, ::4] + 8) / (seen[::4, ::4] + 8))  # the exposure
        new = opened(first_guess(Difference.between(seen, self.picture), NOISE, NOISE) > 0.5)
        at, mask = cutout.box.within(new, Box.whole(photo)), np.zeros_like(new)
        if all(at.size_wh):
            at.of(mask)[:] = resized(cutout.rgba[..., 3], at.size_wh) > 127
        arm = connected_to(connected_to(new & ~mask, along_border(new)), dilated(mask, 2))
        elsewhere = new & ~arm & ~dilated(mask, round(0.3 * max(at.size_wh)))
        if np.count_nonzero(elsewhere) > MOST_ELSEWHERE * np.count_nonzero(arm):
            return 0.0
        return np.count_nonzero(arm) / (np.count_nonzero(mask) + 1)
