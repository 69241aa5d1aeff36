"""Which pixels are the object, at a working size of a few hundred pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.keying.backdrop import Backdrop
from gddne.repro.capture.keying.boxes import Box, reduced
from gddne.repro.capture.keying.colours import ColourModel, Difference, first_guess
from gddne.repro.capture.keying.graphcut import cheapest_cut

OUTLINE_COST = 8.0  # of one pixel of outline where the picture shows no edge, in log-odds
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Patch:
    """A part of a frame at working size, beside the backdrop that lies behind it."""

    box: Box
    backdrop: Backdrop
    picture: np.ndarray  # float32 RGB
    plate: np.ndarray
    seen: Difference

    @classmethod
    def cut(cls, photo: np.ndarray, box: Box, side: int, backdrop: Backdrop) -> "Patch":
        picture = reduced(box.of(photo), side).astype(np.float32)
        plate = backdrop.plate(box, picture.shape[1::-1])
        return cls(box, backdrop, picture, plate, Difference.between(picture, plate))


def candidates(patch: Patch, model: ColourModel | None) -> np.ndarray:
    """uint8 0/1: everything that is neither backdrop nor shadow."""
    evidence = first_guess(patch.seen, patch.backdrop.light_noise, patch.backdrop.tint_noise)
    if model:
        evidence = 0.3 * evidence + 0.7 * np.clip(model.log_odds(patch.seen), -4, 4)
    return cheapest_cut(evidence, _parting_cost(patch, 1), _parting_cost(patch, 0))


def _parting_cost(patch: Patch, axis: int) -> np.ndarray:
    """Cheap along sharp edges, which objects have. A shadow's edge is soft, however deep it is."""
    shape = (1, -1) if axis else (-1, 1)
    step = np.array([0, -1, 1], np.float32).reshape(shape)
    gentle = cv2.getGaussianKernel(7, 1.5, cv2.CV_32F).reshape(shape)
    sharp = np.zeros_like(patch.seen.light)
    for plane in (patch.seen.light, patch.seen.tint_a, patch.seen.tint_b):
        slope = cv2.filter2D(plane, -1, step)
        excess = slope - cv2.filter2D(slope, -1, gentle)
        sharp += np.clip(excess * slope, 0, excess * excess)
    noise = 1.5 + 4 * float(np.median(sharp[::4, ::4]))
    return OUTLINE_COST * (0.04 + 1 / (1 + sharp / (2 * noise)))


def the_object(mask: np.ndarray, patch: Patch) -> np.ndarray:
    """Of the candidates, the central one and the pieces close to it: no watermark, no room."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    if count < 2:
        return mask
    frame, area = patch.backdrop.frame, stats[:, cv2.CC_STAT_AREA]
    centres = centres * patch.box.size_wh / mask.shape[::-1] + patch.box[:2]
    off_centre = ((2 * centres[1:] / frame.size_wh - 1) ** 2).sum(1)
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    at_rim = np.bincount(rim, minlength=count)
    openness = at_rim[1:] / np.sqrt(area[1:])
    main = 1 + int((area[1:] * np.exp(-3 * off_centre - 3 * openness)).argmax())

    kept = labels == main
    if count > 2:
        distance = cv2.distanceTransform((~kept).astype(np.uint8), cv2.DIST_L2, 3)
        near = np.bincount(labels[distance < 0.12 * np.sqrt(area[main])], minlength=count) > 0
        wanted = near & (at_rim == 0) & (area > 0.002 * area[main])
        wanted[0], wanted[main] = False, True
        kept = wanted[labels]
    return kept.astype(np.uint8)


def mend_holes(mask: np.ndarray, patch: Patch) -> np.ndarray:
    """Fill the holes that are print or a highlight, and leave those that show the backdrop.

    White and black are common on objects, so on those backdrops a hole must earn its place:
    loosely behind a thin wall such as a handle, and exactly deep inside the object.
    """
    gaps = cv2.copyMakeBorder(1 - mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(gaps, connectivity=4)
    if count < 3:
        return mask
    depth = cv2.distanceTransform((labels != labels[0, 0]).astype(np.uint8), cv2.DIST_L2, 3)
    outside, labels, depth = labels[0, 0], labels[1:-1, 1:-1], depth[1:-1, 1:-1]
    inner = cv2.erode(1 - mask, SQUARE) > 0
    seen, mask, size = patch.seen, mask.copy(), np.sqrt(np.count_nonzero(mask))
    for label in set(range(1, count)) - {outside}:
        x, y, width, height, area = stats[label]
        window = np.s_[y - 1 : y - 1 + height, x - 1 : x - 1 + width]
        hole = labels[window] == label
        core = hole & inner[window]
        if core.sum() >= 4:
            level, light = seen.level[window][core].mean(), seen.light[window][core]
            wall = depth[window][hole].min()
            thin_wall = wall < 0.13 * size and wall < 1.5 * np.sqrt(area)
            coloured = seen.saturation[window][core].mean() > 0.15
            bare = 40 < level < 250 and (abs(light) < 1.5 * patch.backdrop.light_noise).mean() > 0.5
            if thin_wall or (coloured and bare) or (area > size and (coloured or bare)):
                continue
        mask[window][hole] = 1
    return mask
