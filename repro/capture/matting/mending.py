"""What shape says where colour cannot: which gaps are print, and which slivers are shadow."""

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.matting.graphcut import SQUARE
from gddne.repro.capture.matting.silhouette import Patch

BLACK = 45  # levels; a darker backdrop cannot be told from black paint


def mended(mask: np.ndarray, patch: Patch) -> np.ndarray:
    if not mask.any():
        return mask
    on_black = np.median(patch.seen.level[::8, ::8]) < BLACK
    return _fill_print(
        _fill_notches(_join_pieces(mask)) if on_black else _shed_slivers(mask, patch), patch
    )


def _shed_slivers(mask: np.ndarray, patch: Patch) -> np.ndarray:
    """From a low camera a shadow is a thin, sharp streak along the ground."""
    box = Box.around(mask)
    thickness = round(0.02 * max(box.size_wh)) * 2 + 1
    thin = mask > cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((thickness, 1), np.uint8))
    thin[: box.bottom - box.size_wh[1] // 8] = False
    grey = patch.seen.shadow_like(patch.backdrop.tint_noise) & (
        patch.seen.light > -0.75 * patch.seen.level
    )
    streaks = cv2.morphologyEx(np.uint8(thin), cv2.MORPH_OPEN, np.ones((1, thickness), np.uint8))
    shed = (cv2.dilate(streaks, SQUARE, iterations=2) > 0) & thin & grey
    if not 0 < shed.sum() < 0.1 * mask.sum():
        return mask
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask & ~shed)
    touched = np.bincount(labels[cv2.dilate(np.uint8(shed), SQUARE) > 0], minlength=count) > 0
    crumbs = touched & (stats[:, cv2.CC_STAT_AREA] < 0.02 * mask.sum())
    return mask & ~shed & ~crumbs[labels]


def _fill_print(mask: np.ndarray, patch: Patch) -> np.ndarray:
    """Fill the holes that are print or a highlight, and leave those that show the backdrop.

    A hole in a handle lies outside the object's bulk. One within the bulk must earn its place.
    """
    gaps = cv2.copyMakeBorder(1 - mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(gaps, connectivity=4)
    if count < 3:
        return mask
    outside, size = labels[0, 0], np.sqrt(np.count_nonzero(mask))
    depth = cv2.distanceTransform(np.uint8(labels != outside), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius = min(0.38 * size, 0.8 * depth.max())
    bulk = cv2.distanceTransform(np.uint8(depth < radius), cv2.DIST_L2, 3) < radius
    inner, mask = cv2.erode(1 - mask, SQUARE) > 0, mask.copy()
    for label in set(range(1, count)) - {outside}:
        x, y, width, height, area = stats[label]
        window = np.s_[y - 1 : y - 1 + height, x - 1 : x - 1 + width]
        hole = labels[1:-1, 1:-1][window] == label
        core = hole & inner[window]
        if core.sum() >= 4:
            wall = np.median(depth[window][hole & ~core]) / np.sqrt(area)
            in_handle = bulk[window][hole].mean() < 0.75
            if _shows_backdrop(patch, window, core, in_handle, wall, area > 0.6 * size):
                continue
        mask[window][hole] = 1
    return mask


def _shows_backdrop(
    patch: Patch,
    window: tuple[slice, slice],
    core: np.ndarray,
    in_handle: bool,
    wall: float,
    large: bool,
) -> bool:
    """`wall` is the thickness of the object around the hole, over the hole's own size."""
    seen, noise, thin_wall = patch.seen, patch.backdrop.light_noise, wall < 0.5
    level, off = seen.level[window][core].mean(), np.percentile(abs(seen.light[window][core]), 30)
    if level < BLACK:
        return (in_handle or thin_wall) and bool(off < 8 + noise)
    coloured = seen.saturation[window][core].mean() > 0.15
    bare = level < 250 and off < 1.5 * noise  # burnt-out white is the same everywhere
    if (in_handle and (coloured or wall < 1.2)) or (thin_wall and (coloured or off < 8 + noise)):
        return True
    return int(large) + int(coloured) + int(bare) >= 2


def _join_pieces(mask: np.ndarray) -> np.ndarray:
    """Nothing floats: on black, what holds a loose piece is black, as a tyre holds its hub."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    body, mask = 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), mask.copy()
    for piece in set(range(1, count)) - {body}:
        distance = cv2.distanceTransform(np.uint8(labels != piece), cv2.DIST_L2, 3)
        held = (distance < 2 * distance[labels == body].min() + 3) & (labels == body)
        points = cv2.findNonZero(np.uint8(held | (labels == piece)))
        cv2.fillConvexPoly(mask, cv2.convexHull(points), 1)
    return mask


def _fill_notches(mask: np.ndarray) -> np.ndarray:
    """On black, fill the small pockets in the outline: tyres and black print that reach it."""
    radius = round(0.07 * np.sqrt(np.count_nonzero(mask)))
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    wide = np.pad(mask, radius + 1)
    outside = wide.copy()
    cv2.floodFill(outside, None, (0, 0), 2)
    pockets = cv2.morphologyEx(wide, cv2.MORPH_CLOSE, brush) & (outside == 2)
    count, labels = cv2.connectedComponents(pockets)
    walled, exposed = (
        np.bincount(labels[cv2.dilate(side.astype(np.uint8), SQUARE) > 0], minlength=count)
        for side in (wide, (wide | pockets) == 0)
    )
    wide |= pockets & (walled > 2 * exposed)[labels]
    return wide[radius + 1 : -radius - 1, radius + 1 : -radius - 1]
