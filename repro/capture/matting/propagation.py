"""Carrying SAM's masks by optical flow from two keyframes to a frame between them."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, normalised, to_pixels, union_of
from gddne.repro.capture.imaging import warped_by_flow
from gddne.repro.capture.masks import eroded, morph_opened, share_of
from gddne.repro.capture.matting.roi import ROI_MARGIN
from gddne.repro.capture.matting.tracking import TrackedMask
from gddne.runtime.images import reduced, resized

PROPAGATION_SIDE = 192
LEAST_PROPAGATION_SIDE = 32  # a smaller picture has no room for the flow's windows
SURE = 2.0  # log-odds
MOST_CONFLICT = 0.015  # share of the object on which two keyframes are sure and disagree
UNLIKE = 30  # levels
MOST_UNLIKE = 0.01  # share of the object that may look like neither keyframe


@dataclass(frozen=True)
class Keyframe:
    position: int
    photo: np.ndarray  # reduced
    tracked: TrackedMask


def propagate(photo: np.ndarray, keyframes: list[Keyframe]) -> tuple[Box, np.ndarray] | None:
    """A box in the photo and the object's log-odds in it.

    None unless the keyframes agree with each other and the photo: a hand may have come between.
    """
    box = to_pixels(union_of([keyframe.tracked.extent for keyframe in keyframes]), photo)
    box = box.padded(ROI_MARGIN, Box.whole(photo))
    region, picture = normalised(box, photo), reduced(box.crop(photo), PROPAGATION_SIDE)
    size_wh = picture.shape[1::-1]
    if min(size_wh) < LEAST_PROPAGATION_SIDE:
        return None
    logits, unlike, soft = [], [], cv2.blur(picture, (3, 3))
    for each in keyframes:
        theirs = resized(to_pixels(region, each.photo).crop(each.photo), size_wh, cv2.INTER_LINEAR)
        planes = theirs, each.tracked.logits(region, size_wh)
        theirs, own = warped_by_flow(picture, theirs, planes, finest=1)
        logits.append(own)
        unlike.append(cv2.absdiff(cv2.blur(theirs, (3, 3)), soft).max(2) > UNLIKE)
    prior = np.mean(logits, 0)
    conflict = eroded((np.max(logits, 0) > SURE) & (np.min(logits, 0) < -SURE))
    if np.count_nonzero(conflict) > MOST_CONFLICT * np.count_nonzero(prior > 0):
        return None
    if share_of(morph_opened(np.all(unlike, 0), 2), prior > 0) > MOST_UNLIKE:
        return None
    return box, prior
