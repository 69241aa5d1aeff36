"""Small operations on boolean masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.runtime.images import resized

SMALLEST_PART = 0.002  # of a finished mask's main piece; a smaller one is a speck
CROP_SLACK = 0.1  # of a side of a picture that was cropped to fit
# Lengths along the edge of the picture, over the root of the area.
MOST_MASK_CONTACT, MOST_CONTACT_IF_CROPPED = 0.3, 2.0


def dilated(mask: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), None, iterations=pixels) > 0


def eroded(mask: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), None, iterations=pixels) > 0


def connected_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Those pieces of a boolean mask that hold a seed."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(labels[seeds & mask], minlength=count) > 0)[labels]


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return np.count_nonzero(first & second) / (np.count_nonzero(first | second) or 1)


def share_of(part: np.ndarray, whole: np.ndarray) -> float:
    """How much of one boolean mask, `whole`, another covers."""
    return np.count_nonzero(part & whole) / (np.count_nonzero(whole) or 1)


def border_of(mask: np.ndarray) -> np.ndarray:
    return np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])


def along_border(mask: np.ndarray, pixels: int = 1) -> np.ndarray:
    """A mask of the same size that holds only its outermost pixels."""
    border = np.ones_like(mask)
    border[pixels:-pixels, pixels:-pixels] = False
    return border


def holes_filled(mask: np.ndarray) -> np.ndarray:
    return ~connected_to(~mask, along_border(mask))


def leaves_picture(mask: np.ndarray) -> bool:
    """Whether it leaves the picture, as a wall, a table or an arm does.

    An object touches the edges too where someone has cropped the photo to fit it.
    """
    contact = np.count_nonzero(border_of(dilated(mask))) / np.sqrt(np.count_nonzero(mask) + 1)
    is_cropped = fits_closely(Box.around(mask), mask.shape[::-1]) and not in_a_corner(mask)
    return bool(contact > (MOST_CONTACT_IF_CROPPED if is_cropped else MOST_MASK_CONTACT))


def in_a_corner(mask: np.ndarray) -> bool:
    """Or within two pixels of one: SAM's masks fray at the picture's edge."""
    return any(mask[::y, ::x][:3, :3].any() for y in (1, -1) for x in (1, -1))


def fits_closely(box: Box, size_wh: Sequence[int]) -> bool:
    """Whether a picture of this size looks cropped to the box, which spans it and is centred."""
    near, far = np.divide(box[:2], size_wh), 1 - np.divide(box[2:], size_wh)
    return bool((near + far).min() < CROP_SLACK and abs(near - far).max() < CROP_SLACK)


def outline_of(mask: np.ndarray) -> np.ndarray:
    return mask & ~eroded(mask)


def hull_of(mask: np.ndarray) -> np.ndarray:
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1) > 0


def morph_opened(mask: np.ndarray, pixels: int = 1) -> np.ndarray:
    """Without the parts that are no more than twice `pixels` thick."""
    return dilated(eroded(mask, pixels), pixels)


def without_specks(mask: np.ndarray, least_share: float = 0.03) -> np.ndarray:
    """Without the pieces that are smaller than a share of the largest."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(labels[mask], minlength=count)
    return mask & (areas > least_share * areas.max())[labels]


def resized_mask(mask: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    return resized(mask * np.uint8(255), size_wh) > 127
