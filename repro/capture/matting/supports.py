"""Telling the turntable's disc, a stand or a mat from the object on it.

SAM often takes the two for one thing, so this goes by shape and motion. A disc or a stand is round
about the axis of the turn, which makes it symmetric in the picture and the same in every photo.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.masks import (
    dilated,
    hull_of,
    iou,
    leaves_picture,
    morph_opened,
    outline_of,
    share_of,
)
from gddne.repro.capture.matting.cues import Cues

LEAST_SUPPORT_SYMMETRY = 0.9  # IoU with its own mirror image
OVAL, EXACTLY_OVAL = 0.86, 0.92  # IoU with an ellipse; the disc's side makes it less than 1
FOUR_SIDED = 0.95  # share of the quadrilateral around it that a mat fills
BEHIND = 0.3  # share of a mat's height in the picture that lies behind the object's foot
STANDS_UP = 0.3  # share of the object's height that lies above the mat's far edge
TALLEST = 1.1  # height over width; from straight above a disc is a circle
WIDER = 1.3  # a disc is this much wider than the object, at some angle of the turn
STEP = 1.15  # a change of width at the joint, below which two parts are flush
THINNEST = 0.3  # of the object's width, that a stand has
LEAST_SIZE = 0.12  # of either one's area, over the other's
NEARLY_ALL = 0.9  # of one mask, that another covers
SAME_WIDTH = 0.95
# Share of a rim's visible edges that are the same in every photo, and the least that is visible.
LEAST_LASTING, LEAST_VISIBLE = 0.7, 0.3
LEAST_CUE = 0.05  # share of the picture's moving edges that the object has
MOST_MOTION = 0.12  # share of a plain support's edges that may seem to move


def support_under(
    top: np.ndarray, other: np.ndarray, cues: Cues, is_expected: bool
) -> np.ndarray | None:
    """What `other` has beside `top`, if that is a support on which `top` rests.

    If the user says that there is one, its shape is enough.
    """
    base = morph_opened(other & ~dilated(top))
    upper, lower = Box.around(top), Box.around(base)
    width, height = lower.size_wh
    if not lower.top - 3 <= upper.bottom < lower.bottom or height > TALLEST * width:
        return None
    if not lower.left < (upper.left + upper.right) / 2 < lower.right:
        return None
    cue = cues.moving if share_of(cues.moving, cues.detail) > LEAST_CUE else cues.detail
    if share_of(dilated(top, 2), cue) < LEAST_CUE:  # such as something behind a can's lid
        return None
    hull = hull_of(base)
    if not LEAST_SIZE < np.count_nonzero(top) / np.count_nonzero(hull | top) < 1 - LEAST_SIZE:
        return None
    if share_of(base | dilated(top, 2), hull) < NEARLY_ALL:
        return None

    shape, rim = lower.crop(hull), outline_of(hull) & ~dilated(top, 3)
    is_symmetric = iou(shape, shape[:, ::-1]) > LEAST_SUPPORT_SYMMETRY
    # A pale disc on paper shows only a part of its rim.
    visible = max(share_of(dilated(cues.detail), rim), LEAST_VISIBLE)
    lasts = share_of(cues.lasting, rim) > LEAST_LASTING * visible
    oval = iou(shape, _ellipse(width, height)) * is_symmetric
    if width > WIDER * upper.size_wh[0]:
        stands_up = lower.top - upper.top > STANDS_UP * upper.size_wh[1]  # unlike a label
        lies_behind = upper.bottom - lower.top > BEHIND * height
        may_be_mat = stands_up and lies_behind and not leaves_picture(base)
        if oval > (OVAL if lasts else EXACTLY_OVAL) or (may_be_mat and _has_four_sides(shape)):
            return base

    edges = cues.detail & dilated(base) & ~dilated(top, 3)
    is_still = lasts and share_of(cues.moving, edges) < MOST_MOTION
    turns = share_of(dilated(top, 2), cues.moving) > 0.5
    # The object's own plain foot is flush with its body, or carries it on a stem.
    reach = max(2, upper.size_wh[1] // 5)
    above = Box.around(top[max(upper.bottom - 2 * reach, 0) : upper.bottom])
    below = Box.around(base[upper.bottom : upper.bottom + reach])
    overhang = min(below.left - above.left, above.right - below.right)
    widest = 2 * overhang / (STEP - 1)
    is_plinth = is_symmetric and THINNEST * upper.size_wh[0] < below.size_wh[0] < widest
    is_disc = oval > OVAL and width > STEP * upper.size_wh[0]
    return base if (is_expected or (is_still and turns)) and (is_plinth or is_disc) else None


def smallest_supports(supports: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Without those that are another support together with the lower part of the object."""
    widths = [Box.around(each).size_wh[0] for each in supports]
    return [
        each
        for each, width in zip(supports, widths)
        if not any(
            span > SAME_WIDTH * width and share_of(other, each) < NEARLY_ALL < share_of(each, other)
            for other, span in zip(supports, widths)
        )
    ]


def _has_four_sides(shape: np.ndarray) -> bool:
    corners = cv2.approxPolyN(cv2.convexHull(cv2.findNonZero(shape.view(np.uint8))), 4)
    return np.count_nonzero(shape) > FOUR_SIDED * cv2.contourArea(corners)


def _ellipse(width: int, height: int) -> np.ndarray:
    shape = ((width - 1) / 2, (height - 1) / 2), (width, height), 0
    return cv2.ellipse(np.zeros((height, width), np.uint8), shape, 1, cv2.FILLED) > 0
