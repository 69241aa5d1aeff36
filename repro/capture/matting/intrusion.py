"""What reaches into a fixed camera's picture and touches the object, as a hand does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.imaging import exposure_ratio, reduced, resized
from gddne.repro.capture.masks import along_border, connected_to, dilated, opened, share_of
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.capture.matting.difference import LIKELY, Difference, first_guess

SIDE, SAMPLES = 128, 7
NOISE = 4.0  # levels
EDGE_PIXELS = 8
MOST_SWAY = 0.02  # share of a photo's edge that may differ from the median picture


@dataclass(frozen=True)
class UsualPicture:
    """The median of a ring's photos, against which a hand stands out."""

    picture: np.ndarray  # float32 RGB, small

    @classmethod
    def of(cls, footage: RingFootage, shots: Sequence[Shot]) -> "UsualPicture | None":
        """None if the ring has none, as when the camera sways or the photos were cropped."""
        photos = [reduced(photo, SIDE) for photo in footage.samples(shots, SAMPLES).values()]
        usual = cls(np.median(photos, 0).astype(np.float32))
        sway = [share_of(new, along_border(new, EDGE_PIXELS)) for new in map(usual._new_in, photos)]
        return usual if np.median(sway) < MOST_SWAY else None

    def intrusion(self, photo: np.ndarray, cutout: Cutout) -> float:
        """The area of what is new here and leads from the edge to the object, over the object's."""
        new = self._new_in(photo)
        mask = cutout.mask_in(new, photo)
        arm = connected_to(connected_to(new & ~mask, along_border(new)), dilated(mask, 2))
        return np.count_nonzero(arm) / (np.count_nonzero(mask) + 1)

    def _new_in(self, photo: np.ndarray) -> np.ndarray:
        """Where it differs, by more than a shadow or the exposure explains."""
        seen = resized(photo, self.picture.shape[1::-1]).astype(np.float32)
        seen *= exposure_ratio(self.picture, seen, stride=4)
        return opened(first_guess(Difference.between(seen, self.picture), NOISE, NOISE) > LIKELY)
