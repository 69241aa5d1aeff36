"""SAM's mask of the remembered object in one photo, from a crop that the object fills."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, normalised, to_pixels
from gddne.repro.capture.imaging import sampling_warp
from gddne.repro.capture.masks import without_specks
from gddne.repro.capture.matting.reference import CROP_MARGIN, Reference
from gddne.repro.capture.matting.sam import Prediction, Sam

MOST_LOOKS = 4  # at one photo, each in a better crop
LEAST_PRESENCE = 3.0  # log-odds: 95%. Below it, SAM has often settled for another thing
LEAST_FILL = 0.5  # of the crop's longer side; an object that is smaller gets a closer crop
OUTSIDE = -10.0  # log-odds beyond the crop; about SAM's own least


@dataclass(frozen=True)
class TrackedMask:
    """SAM's mask of the object in a crop. The boxes are normalised, to suit any size of photo."""

    crop_box: np.ndarray
    extent: np.ndarray  # of the object
    prediction: Prediction

    def logits(self, region: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
        """The prediction, as it lies in another part of the photo."""
        grid = self.prediction.logits
        warp = sampling_warp(grid, self.crop_box, region, size_wh)
        warp[:, 2] += 1  # for the padding
        padded = cv2.copyMakeBorder(grid, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(padded, warp, size_wh, flags=flags, borderValue=OUTSIDE)


def track_object(
    sam: Sam, reference: Reference, photo: np.ndarray, guess: np.ndarray
) -> TrackedMask | None:
    """`guess` is a box where the object may be. None if SAM does not see it in the photo."""
    bounds, whole, cut = Box.whole(photo), None, None
    crop_box, tried = to_pixels(guess, photo).padded(CROP_MARGIN, bounds), set[Box]()
    while crop_box not in tried and len(tried) < MOST_LOOKS:
        tried.add(crop_box)
        memories = reference.wide if crop_box == bounds and not (whole or cut) else reference.close
        prediction = sam.track(sam.encode(crop_box.crop(photo)), memories)
        mask = without_specks(prediction.logits > 0, least_share=0.01)
        if prediction.presence < 0 or not mask.any():
            crop_box = bounds
            continue
        found, grid = Box.around(mask), Box.whole(mask)
        box = found.to_photo(mask, crop_box)
        place = normalised(crop_box, photo), normalised(box, photo)
        if any(abs(a - b) < 2 and c != d for a, b, c, d in zip(found, grid, crop_box, bounds)):
            # It runs out of the crop: either that is too small, or SAM has taken in a hand.
            cut = TrackedMask(*place, replace(prediction, quality=0.0))
            crop_box = crop_box.union(box.padded(3 * CROP_MARGIN, bounds))
            continue
        whole = TrackedMask(*place, prediction)
        if max(box.size_wh) >= LEAST_FILL * max(crop_box.size_wh):
            break
        crop_box = box.padded(CROP_MARGIN, bounds)
    best = whole or cut
    return best if best and best.prediction.presence > LEAST_PRESENCE else None
