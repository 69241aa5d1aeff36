"""Telling gaps, such as those between a wheel's spokes, from print in the backdrop's colour."""

import cv2
import numpy as np

from gddne.repro.capture.masks import (
    connected_to,
    dilated,
    eroded,
    holes_filled,
    morph_opened,
    outline_of,
    share_of,
)
from gddne.repro.capture.matting.roi import Roi

BARE, STRONG = 10.0, 40.0  # levels from the backdrop
COLOURED = 0.2  # saturation of a backdrop that print is unlikely to match
DEEPEST_SHADE = 0.4  # share of the backdrop's level; any darker thing is as near to its hue
STRONG_PIXELS = 6  # from the outline, within which a strong difference counts
LEAST_STRONG = 0.85  # share of the outline; an object with less has parts as pale as a gap
MOST_UNEVEN = 0.3  # share of a gap
LEAST_OPEN = 0.25  # share of a hole in which the backdrop shows
SOLID = 0.08  # of the region: the least thickness of a part that is not thin
# Shares of a hole's outline. White print on white is as bare as a gap, but has solid walls.
MOST_SOLID_IN_A_GAP, MOST_SOLID_IN_A_HANDLE = 0.25, 0.7


def bare_gaps(roi: Roi, mask: np.ndarray) -> np.ndarray:
    """Where in a mask a plain backdrop shows: between thin parts, or in a half-open hole."""
    strength, none = roi.diff.strength, np.zeros_like(mask)
    bare = strength < BARE
    if not eroded(bare & mask).any():
        return none
    outside = ~holes_filled(mask)
    if share_of(bare, outside) < 0.5:
        return none
    if share_of(dilated(strength > STRONG, STRONG_PIXELS), outline_of(~outside)) < LEAST_STRONG:
        return none
    enclosed, body = morph_opened(bare & ~connected_to(bare, outside)), mask & ~bare
    bare &= ~_shaded(roi, mask, bare & outside)
    enclosed &= bare
    begun = connected_to(enclosed, ~mask)
    # A thing that is all tubes has SAM's mask in the corners between them too.
    gaps = (thin_walled(each, body, MOST_SOLID_IN_A_GAP) for each in (enclosed, bare & mask))
    return np.any([begun, *gaps], 0)


def shows_screen(roi: Roi) -> np.ndarray:
    """Where a coloured backdrop shows, in its light or in shade, which dims all channels alike."""
    ones = np.ones((1, 3))
    lit = cv2.transform(roi.picture * roi.plate, ones) / (cv2.transform(roi.plate**2, ones) + 1)
    rest = roi.picture - roi.plate * lit.clip(DEEPEST_SHADE, 1)[..., None]
    return (cv2.transform(rest * rest, ones) < BARE**2) & (roi.diff.saturation > COLOURED)


def without_print_holes(mask: np.ndarray, shows_backdrop: np.ndarray) -> np.ndarray:
    """Fill the holes, as print in the backdrop's colour, but for handles and those that show it."""
    holes = holes_filled(mask) & ~mask
    if not holes.any():
        return mask
    is_open = _share_by_piece(holes, shows_backdrop, holes) >= LEAST_OPEN
    return mask | (holes & ~is_open & ~thin_walled(holes, mask, MOST_SOLID_IN_A_HANDLE))


def _shaded(roi: Roi, mask: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """A part in the backdrop's colour has some shading, where a gap is as even as the backdrop."""
    faint, light = mask & (roi.diff.strength < STRONG), abs(cv2.blur(roi.diff.light, (3, 3)))
    uneven = light > 2 * np.percentile(light[backdrop], 75) + 2
    return faint & (_share_by_piece(faint, uneven, eroded(faint, 3), neighbours=4) > MOST_UNEVEN)


def thin_walled(holes: np.ndarray, body: np.ndarray, most_solid: float) -> np.ndarray:
    """Those holes whose outline lies along the body's solid parts for no more than that share."""
    solid = dilated(morph_opened(body, round(SOLID * max(body.shape) / 2)), 2)
    widened = dilated(holes, 3)
    return holes & (_share_by_piece(widened, solid, outline_of(widened)) < most_solid)


def _share_by_piece(
    mask: np.ndarray, part: np.ndarray, whole: np.ndarray, neighbours: int = 8
) -> np.ndarray:
    """For each pixel, `share_of(part, whole)` within its connected piece of the mask."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=neighbours)
    some, every = (np.bincount(labels[each], minlength=count) for each in (part & whole, whole))
    return (some / np.maximum(every, 1))[labels]
