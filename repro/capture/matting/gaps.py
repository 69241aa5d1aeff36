"""Telling gaps, such as those between a wheel's spokes, from print in the backdrop's colour."""

import cv2
import numpy as np

from gddne.repro.capture.masks import (
    connected_to,
    dilated,
    eroded,
    filled,
    opened,
    outline_of,
    share_of,
)
from gddne.repro.capture.matting.outline import Patch

BARE, STRONG = 10.0, 40.0  # levels from the backdrop
LEAST_STRONG = 0.85  # share of the outline; an object with less has parts as pale as a gap
MOST_UNEVEN = 0.3  # share of a gap
SOLID = 0.08  # of the patch: the least thickness of a part that is not thin
# Shares of a hole's outline. White print on white is as bare as a gap, but has solid walls.
MOST_SOLID_IN_A_GAP, MOST_SOLID_IN_A_HANDLE = 0.25, 0.7


def bare_gaps(patch: Patch, mask: np.ndarray) -> np.ndarray:
    """Where in a mask a plain backdrop shows: between thin parts, or in a half-open hole."""
    strength, none = patch.seen.strength, np.zeros_like(mask)
    bare = strength < BARE
    if not eroded(bare & mask).any():
        return none
    outside = ~filled(mask)
    if share_of(bare, outside) < 0.5:
        return none
    if share_of(dilated(strength > STRONG, 6), outline_of(~outside)) < LEAST_STRONG:
        return none
    enclosed, body = opened(bare & ~connected_to(bare, outside)), mask & ~bare
    bare &= ~_shaded(patch, mask, bare & outside)
    enclosed &= bare
    begun = connected_to(enclosed, ~mask)
    # A thing that is all tubes has SAM's mask in the corners between them too.
    gaps = (thin_walled(each, body, MOST_SOLID_IN_A_GAP) for each in (enclosed, bare & mask))
    return np.any([begun, *gaps], 0)


def without_print_holes(mask: np.ndarray, shows_backdrop: np.ndarray) -> np.ndarray:
    """A hole is print in the backdrop's colour, unless it is in a handle or shows the backdrop."""
    holes = filled(mask) & ~mask
    if not holes.any():
        return mask
    count, labels = cv2.connectedComponents(holes.view(np.uint8))
    some, whole = (
        np.bincount(labels[each], minlength=count) for each in (holes & shows_backdrop, holes)
    )
    return mask | holes & (some < whole / 4)[labels] & ~thin_walled(
        holes, mask, MOST_SOLID_IN_A_HANDLE
    )


def _shaded(patch: Patch, mask: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """A part in the backdrop's colour has some shading, where a gap is as even as the backdrop."""
    faint, light = mask & (patch.seen.strength < STRONG), abs(cv2.blur(patch.seen.light, (3, 3)))
    core = eroded(faint, 3)
    count, labels = cv2.connectedComponents(faint.view(np.uint8), connectivity=4)
    uneven = core & (light > 2 * np.percentile(light[backdrop], 75) + 2)
    some, whole = (np.bincount(labels[each], minlength=count) for each in (uneven, core))
    return faint & (some > MOST_UNEVEN * whole)[labels]


def thin_walled(holes: np.ndarray, body: np.ndarray, most_solid: float) -> np.ndarray:
    """Those holes whose outline lies along the body's solid parts for no more than that share."""
    solid = dilated(opened(body, round(SOLID * max(body.shape) / 2)), 2)
    count, labels = cv2.connectedComponents(dilated(holes, 3).view(np.uint8))
    walls = outline_of(labels > 0)
    thick, whole = (np.bincount(labels[each], minlength=count) for each in (walls & solid, walls))
    return holes & (thick < most_solid * whole)[labels]
