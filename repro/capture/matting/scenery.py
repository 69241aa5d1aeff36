"""A blank shot made from the ring itself, where a disc, a table or the room adjoins the object.

The object moves and the set does not. But the plain parts of a round object do not move either, so
only what reaches in from beside the moving columns, without crossing an edge, counts as the set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from scipy.ndimage import binary_dilation

from gddne.repro.capture.boxes import Box, reduced
from gddne.repro.capture.matting.backdrop import fit_backdrop
from gddne.repro.capture.matting.graphcut import SQUARE
from gddne.repro.capture.matting.silhouette import Patch, candidates

SEARCH_SIDE, BLANK_SIDE = 256, 640
FEWEST_PHOTOS = 6
STILL_LEVELS = 40  # by which noise and a passing shadow may change the set


class Kind(Enum):
    NOTHING = auto()
    ROOM = auto()  # runs out of the frame
    DISC = auto()  # flat, wider than what moves, and the object rises above its far edge
    DISC_OR_BASE = auto()  # it surrounds what moves, as a plain plate would its print


@dataclass(frozen=True)
class Scenery:
    kind: Kind
    moving: tuple[float, ...] | None = None  # the box of what moves, in shares of the frame
    columns: tuple[float, float] = (0, 1)  # that the object sweeps, likewise


def find_scenery(photos: Sequence[np.ndarray], colour: np.ndarray, elevation: float) -> Scenery:
    """What stands still beside the object and touches it, in photos from one camera position."""
    if len(photos) < FEWEST_PHOTOS:
        return Scenery(Kind.NOTHING)
    stack = _at_one_exposure(photos, SEARCH_SIDE)
    still = np.median(stack, 0).astype(np.uint8)
    patch = Patch.cut(still, Box.whole(still), SEARCH_SIDE, fit_backdrop(still, colour, None))
    found, moving = candidates(patch, None), _moving(stack)
    width = found.shape[1]
    sure = moving is not None
    shares = tuple(np.divide(moving, found.shape[::-1] * 2).tolist()) if moving else None
    if moving is None:  # a plain, round object: its upper part must stand for it
        upper = Box.around(found)
        moving = Box.around(found[: max(1, (2 * upper.top + upper.bottom) // 3)])
    margin = 2 + round(0.04 * moving.size_wh[0])
    left, right = moving.left - margin, moving.right + margin
    if left < 3 or right > width - 3:
        return Scenery(Kind.NOTHING, shares)

    count, labels = cv2.connectedComponents(found)
    reach = moving.grown(0.15 * moving.size_wh[1], Box.whole(found)).of(labels)
    beside = found & (np.bincount(reach.ravel(), minlength=count) > 0)[labels]
    whole = Box.around(beside)
    beside[:, left:right] = 0
    box, columns = Box.around(beside), (left / width, right / width)
    if not beside.any():
        return Scenery(Kind.NOTHING, shares)
    if box.left == 0 or box.right == width:
        is_room = sure and _stands_still(stack, still, beside)
        return Scenery(Kind.ROOM if is_room else Kind.NOTHING, shares, columns)

    overhang = min(left - box.left, box.right - right), max(left - box.left, box.right - right)
    flat = box.size_wh[1] < (abs(np.sin(np.radians(elevation))) + 0.3) * box.size_wh[0]
    lowest = (
        whole.bottom >= moving.bottom - 2 and box.bottom > moving.bottom - moving.size_wh[1] / 4
    )
    if not (flat and lowest and overhang[0] > max(0.04 * (right - left), 0.4 * overhang[1])):
        return Scenery(Kind.NOTHING, shares)
    rises = sure and moving.top < box.top - 0.12 * box.size_wh[0]
    return Scenery(Kind.DISC if rises else Kind.DISC_OR_BASE, shares, columns)


def estimate_blank(photos: Sequence[np.ndarray], scenery: Scenery) -> np.ndarray:
    """float32 RGB of the set: as seen wherever it shows, and bridged row by row where it is hid."""
    stack = _at_one_exposure(photos, BLANK_SIDE)
    height, width = stack.shape[1:3]
    left, right = (round(share * width) for share in scenery.columns)
    palette = _palette(np.sort(stack, 0)[len(stack) * 3 // 4], left, right)
    shows = np.array([_set_in(photo, palette, left, right) for photo in stack])
    seen = shows.sum(0)
    # Of the photos in which a pixel shows, take a bright one, which is clear of the shadow.
    order = np.where(shows, -stack.sum(3), np.inf).argsort(0)
    chosen = np.take_along_axis(order, seen[None] // 4, 0)
    blank = np.take_along_axis(stack, chosen[..., None], 0)[0]
    known = seen >= 2
    for y in range(height):
        for channel in blank[y].T:
            channel[:] = np.interp(np.arange(width), np.flatnonzero(known[y]), channel[known[y]])
    return blank


def _at_one_exposure(photos: Sequence[np.ndarray], side: int) -> np.ndarray:
    stack = np.array([reduced(photo, side) for photo in photos], np.float32)
    few = stack[:, ::6, ::6] + 8
    gains = np.median((few / np.median(few, 0)).reshape(len(few), -1), 1)
    return np.minimum(stack / gains[:, None, None, None], 255)


def _moving(stack: np.ndarray) -> Box | None:
    """The box in which sharp detail comes and goes. A shadow moves too, but it is soft."""
    detail = np.array([photo - cv2.GaussianBlur(photo, (0, 0), 1.2) for photo in stack])
    swing = np.sort(abs(detail - np.median(detail, 0)).max(3), 0)[-2]  # a hand in one is ignored
    lively = np.uint8(swing > max(4 + 2 * np.median(swing), 0.15 * np.percentile(swing, 99.5)))
    lively = cv2.morphologyEx(lively, cv2.MORPH_CLOSE, SQUARE, iterations=2)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(lively)
    area = stats[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
    solid = cv2.morphologyEx(lively, cv2.MORPH_OPEN, SQUARE) & (area > 0.15 * area.max())[labels]
    return Box.around(solid) if np.count_nonzero(solid) > 40 else None


def _stands_still(stack: np.ndarray, still: np.ndarray, where: np.ndarray) -> bool:
    """The plain side of a wide box has no detail to move, but it comes and goes as a whole."""
    where = cv2.resize(where, still.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    change = abs(stack[:, where] - still[where]).max(2)
    return bool(np.median(np.percentile(change, 80, 0)) < STILL_LEVELS)


def _palette(lit: np.ndarray, left: int, right: int) -> np.ndarray:
    """Which cells of the colour cube the set shows, out of shadow, beside the swept columns."""
    strip = max(4, (right - left) // 3)
    beside = np.zeros(lit.shape[:2], bool)
    beside[:, max(left - strip, 0) : left] = beside[:, right : right + strip] = True
    palette = np.zeros((43, 43, 43), bool)
    palette[tuple((lit[beside & _is_smooth(lit)] / 6).astype(int).T)] = True
    return binary_dilation(palette, np.ones((3, 3, 3)))


def _is_smooth(photo: np.ndarray) -> np.ndarray:
    soft = cv2.GaussianBlur(photo, (0, 0), 1.0)
    step = np.maximum.reduce(cv2.split(cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, SQUARE)))
    return step < 1.5 + 2 * np.median(step)


def _set_in(photo: np.ndarray, palette: np.ndarray, left: int, right: int) -> np.ndarray:
    """The pixels that can be reached from outside the swept columns, and look like those there."""
    passable = np.uint8(palette[cv2.split((photo / 6).astype(np.uint8))] & _is_smooth(photo))
    passable = cv2.morphologyEx(passable, cv2.MORPH_OPEN, SQUARE, iterations=2)
    passable[:, :left] = passable[:, right:] = True
    labels = cv2.connectedComponents(passable, connectivity=4)[1]
    reached = np.uint8((labels == labels[0, 0]) | (labels == labels[0, -1]))
    # The set's own edges, such as the disc's rim, have the set both above and below them.
    return cv2.morphologyEx(reached, cv2.MORPH_CLOSE, np.ones((11, 1), np.uint8)) > 0
