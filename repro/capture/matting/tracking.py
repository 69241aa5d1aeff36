"""SAM's mask of the remembered object in one photo, from a crop that the object fills."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, in_pixels, in_shares
from gddne.repro.capture.masks import without_specks
from gddne.repro.capture.matting.reference import MARGIN, Reference
from gddne.repro.capture.matting.sam import Prediction, Sam

MOST_LOOKS = 4  # at one photo, each in a better crop
LEAST_PRESENCE = 3.0  # log-odds: 95%. Below it, SAM has often settled for another thing
LEAST_FILL = 0.5  # of the crop's longer side; an object that is smaller gets a closer crop
OUTSIDE = -10.0  # log-odds beyond the crop; about SAM's own least


@dataclass(frozen=True)
class Sighting:
    """SAM's mask of the object in a crop. The boxes are normalised, to suit any size of photo."""

    crop: np.ndarray
    extent: np.ndarray  # of the object
    prediction: Prediction

    def logits(self, view: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
        """The prediction, as it lies in another part of the photo."""
        grid = self.prediction.logits
        density = len(grid) / (self.crop[2:] - self.crop[:2])
        step = (view[2:] - view[:2]) / size_wh * density
        start = (view[:2] - self.crop[:2]) * density + step / 2 - 0.5
        warp = np.column_stack([np.diag(step), start + 1])
        padded = cv2.copyMakeBorder(grid, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(padded, warp, size_wh, flags=flags, borderValue=OUTSIDE)


def sight(sam: Sam, reference: Reference, photo: np.ndarray, guess: np.ndarray) -> Sighting | None:
    """`guess` is a box where the object may be. None if SAM does not see it in the photo."""
    frame, whole, cut = Box.whole(photo), None, None
    crop, seen = in_pixels(guess, photo).padded(MARGIN, frame), set[Box]()
    while crop not in seen and len(seen) < MOST_LOOKS:
        seen.add(crop)
        memories = reference.wide if crop == frame and not (whole or cut) else reference.close
        prediction = sam.track(sam.encode(crop.of(photo)), memories)
        mask = without_specks(prediction.logits > 0, least_share=0.01)
        if prediction.presence < 0 or not mask.any():
            crop = frame
            continue
        found, grid = Box.around(mask), Box.whole(mask)
        box = found.placed(mask, crop)
        place = in_shares(crop, photo), in_shares(box, photo)
        if any(abs(a - b) < 2 and c != d for a, b, c, d in zip(found, grid, crop, frame)):
            # It runs out of the crop: either that is too small, or SAM has taken in a hand.
            cut = Sighting(*place, replace(prediction, quality=0.0))
            crop = crop.union(box.padded(3 * MARGIN, frame))
            continue
        whole = Sighting(*place, prediction)
        if max(box.size_wh) >= LEAST_FILL * max(crop.size_wh):
            break
        crop = box.padded(MARGIN, frame)
    best = whole or cut
    return best if best and best.prediction.presence > LEAST_PRESENCE else None
