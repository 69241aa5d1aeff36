"""What says where the object is, before any model is asked: motion, detail and colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.imaging import blurred, local_range
from gddne.repro.capture.masks import dilated, leaves_picture, morph_opened
from gddne.repro.capture.matting.backdrop import backdrop_colour, fit_backdrop
from gddne.repro.capture.matting.difference import LIKELY
from gddne.repro.capture.matting.roi import Roi
from gddne.runtime.images import reduced

CUE_SIDE = 224
LEAST_DETAIL = 3.0  # levels above the noise, for an edge to count
STRONG_DETAIL = 20.0  # levels; a grey line this sharp is no shadow
SHARP_SHARE = 0.1  # of the contrast around it, that a sharp edge leaves in the fine detail
SAME_COLOUR = 15.0  # levels
MOST_OTHERS = 8  # photos to compare with
MOST_WATERMARK = 0.1  # of the main piece's area, that a watermark may cover on a plain backdrop


@dataclass(frozen=True)
class Cues:
    """Boolean maps of one photo, all at the same small size."""

    detail: np.ndarray  # sharp edges. Soft shadows and changes of light have none
    moving: np.ndarray  # those of them that most other photos of the ring lack
    lasting: np.ndarray  # where most other photos have an edge too, with the same colour beside it
    foreground: np.ndarray | None  # what stands before a plain backdrop, if nothing else does


def find_cues(photo: np.ndarray, ring: Sequence[np.ndarray], box: Box | None = None) -> Cues:
    """`ring` has other photos to compare with. `box` is the part of them all to look at."""
    box = box or Box.whole(photo)
    others = [other for other in ring if other.shape == photo.shape and other is not photo]
    others = others[:: len(others) // MOST_OTHERS + 1]
    own, *theirs = (reduced(box.crop(p), CUE_SIDE).astype(np.float32) for p in (photo, *others))
    edges, *their_edges = (each - blurred(each, sigma=1.5) for each in (own, *theirs))
    sharpness = abs(edges).max(2)
    least = LEAST_DETAIL + 2 * np.median(sharpness)
    contrast = local_range(own, pixels=3).max(2)
    detail = sharpness > np.maximum(least, SHARP_SHARE * contrast)
    foreground = _plain_foreground(box.crop(photo), sharpness)
    if not others:
        return Cues(detail, np.zeros_like(detail), np.zeros_like(detail), foreground)
    moving = detail & (np.median([_change(edges, each) for each in their_edges], 0) > least / 2)
    kept_colour = np.median([_change(own, each) for each in theirs], 0) < SAME_COLOUR
    kept_edge = np.quantile(np.abs(their_edges).max(3), 0.25, 0) > least
    lasting = dilated(kept_edge) & dilated(morph_opened(kept_colour), 2)
    return Cues(detail, moving, lasting, foreground)


def _change(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In levels. A camera on a stand still shifts by a pixel, so neighbours count as a match."""
    return np.maximum(own - cv2.dilate(other, None), cv2.erode(other, None) - own).max(2)


def _plain_foreground(photo: np.ndarray, sharpness: np.ndarray) -> np.ndarray | None:
    whole = Box.whole(photo)
    roi = Roi.of(photo, whole, fit_backdrop(photo, whole, backdrop_colour([photo])), CUE_SIDE)
    found = (roi.heuristic > LIKELY) | ((roi.heuristic > 0) & (sharpness > STRONG_DETAIL))
    count, labels = cv2.connectedComponents(dilated(found, 4).view(np.uint8))
    areas = np.bincount(labels[found], minlength=count)
    main = found & (labels == areas.argmax())
    is_alone = areas.sum() < (1 + MOST_WATERMARK) * areas.max()
    return main if is_alone and not leaves_picture(main) else None
