"""What reaches into a fixed camera's picture and touches the object, as a hand does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gddne.repro.capture.imaging import exposure_ratio
from gddne.repro.capture.masks import along_border, connected_to, dilated, morph_opened, share_of
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.capture.matting.difference import LIKELY, Difference, heuristic_log_odds
from gddne.runtime.images import reduced, resized
from gddne.runtime.photos.varied import evenly

MEDIAN_SIDE, MEDIAN_SAMPLES = 128, 7
MEDIAN_NOISE = 4.0  # levels
SWAY_BAND = 8  # pixels along a photo's edge
MOST_SWAY = 0.02  # share of that band that may differ from the median picture


@dataclass(frozen=True)
class MedianPicture:
    """The median of a ring's photos, against which a hand stands out."""

    picture: np.ndarray  # float32 RGB, small

    @classmethod
    def of(cls, samples: Sequence[np.ndarray]) -> MedianPicture | None:
        """None if the ring has none, as when the camera sways or the photos were cropped."""
        photos = [reduced(photo, MEDIAN_SIDE) for photo in evenly(samples, MEDIAN_SAMPLES)]
        median = cls(np.median(photos, 0).astype(np.float32))
        sway = [share_of(new, along_border(new, SWAY_BAND)) for new in map(median._new_in, photos)]
        return median if np.median(sway) < MOST_SWAY else None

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
        diff = Difference.between(seen, self.picture)
        return morph_opened(heuristic_log_odds(diff, MEDIAN_NOISE, MEDIAN_NOISE) > LIKELY)
