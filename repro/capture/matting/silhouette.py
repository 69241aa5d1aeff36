"""Which pixels are the object, at a working size of a few hundred pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, reduced, spread
from gddne.repro.capture.matting.backdrop import Backdrop
from gddne.repro.capture.matting.colours import OPPONENT, ColourModel, Difference, first_guess
from gddne.repro.capture.matting.graphcut import SQUARE, cheapest_cut

OUTLINE_COST = 8.0  # of one pixel of outline where the picture shows no edge, in log-odds
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
RIM_COST = 2.5  # of one pixel of outline along the picture's own edge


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


def candidates(patch: Patch, model: ColourModel | None, rough: bool = False) -> np.ndarray:
    """uint8 0/1: everything that is neither backdrop nor shadow. `rough` goes by colour alone."""
    evidence = first_guess(patch.seen, patch.backdrop.light_noise, patch.backdrop.tint_noise)
    if model:
        evidence = 0.3 * evidence + 0.7 * np.clip(model.log_odds(patch.seen), -4, 4)
    if patch.backdrop.blank is not None:
        # The set's own edges never lie on quite the same pixel, so there the neighbours decide.
        low, high = (f(patch.plate, SQUARE, iterations=2) for f in (cv2.erode, cv2.dilate))
        edges = cv2.inRange(patch.picture, low - 10, high + 10) > 0
        edges &= np.maximum.reduce(cv2.split(high - low)) > 14
        evidence = np.where(edges, spread(evidence * ~edges, ~edges, 1.5), evidence)
    if rough:
        return (cv2.blur(evidence, (3, 3)) > 0).astype(np.uint8)
    # Lenses and codecs smear a strong colour onto the pixels beside it, so those prove nothing.
    seen = patch.seen
    strength = cv2.magnitude(seen.light * 1.7, cv2.magnitude(seen.tint_a, seen.tint_b))
    strongest = cv2.dilate(strength, SQUARE, iterations=2)
    between = cv2.erode(cv2.dilate(strongest, SQUARE), SQUARE, iterations=3, borderValue=0)
    evidence[(between < 0.35 * strongest) & (evidence > 0)] = 0
    # The object's own dark greys must not vouch for the smooth, deep shadow beneath it.
    across, down = _parting_costs(patch.picture, strength)
    deep = seen.shadow_like(patch.backdrop.tint_noise) & (
        abs(seen.light / seen.level + 0.54) < 0.24
    )
    smooth = np.uint8(deep & (np.minimum(across, down) > 0.25 * OUTLINE_COST))
    shaded = np.uint8((evidence < 0.2) & (seen.light < -0.15 * seen.level))
    for _ in range(max(evidence.shape) // 14):
        shaded = cv2.dilate(shaded, CROSS) & smooth
    evidence[(shaded > 0) & (evidence > 0.1)] = 0.1
    evidence[[0, -1]] -= RIM_COST
    evidence[:, [0, -1]] -= RIM_COST
    mask = cheapest_cut(evidence, across, down)
    if not model and np.count_nonzero(mask) < 0.5 * np.count_nonzero(evidence > 0):
        # A shadow is seldom larger than its object, so a pale object has been taken for one.
        mask = cheapest_cut(np.where(evidence > 0, evidence + 0.15, evidence), across, down)
    return mask


def _parting_costs(picture: np.ndarray, strength: np.ndarray) -> Iterator[np.ndarray]:
    """Across, then down. Cheap along sharp edges, which objects have and shadows lack."""
    planes = cv2.split(cv2.transform(picture, OPPONENT * [[1], [1.7], [1.7]]))
    ringing = 0.012 * cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, SQUARE, iterations=4)
    for shape in ((1, -1), (-1, 1)):
        step = np.array([0, -1, 1], np.float32).reshape(shape)
        gentle = cv2.getGaussianKernel(7, 1.5, cv2.CV_32F).reshape(shape)
        sharp, steep = np.zeros((2, *strength.shape), np.float32)
        for plane in planes:
            slope = cv2.filter2D(plane, -1, step)
            excess = slope - cv2.filter2D(slope, -1, gentle)
            sharp += np.minimum(np.maximum(excess * slope, 0), excess * excess)
            steep += slope * slope
        noise = 1.5 + 4 * float(np.median(sharp[::4, ::4])) + ringing * ringing
        yield OUTLINE_COST * (0.03 + 0.85 / (1 + sharp / (2 * noise)) + 0.15 / (1 + steep / 300))


def the_object(mask: np.ndarray, patch: Patch) -> np.ndarray:
    """Of the candidates, the central one and the pieces close to it: no watermark, no room."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    if count < 2:
        return mask
    frame, area = patch.backdrop.frame, stats[:, cv2.CC_STAT_AREA]
    centres = centres * patch.box.size_wh / mask.shape[::-1] + patch.box[:2]
    off_centre = ((2 * centres[1:] / frame.size_wh - 1) ** 2).sum(1)
    sides = labels[:, 0], labels[0], labels[:, -1], labels[-1]
    rim = np.concatenate([side * (at == end) for side, at, end in zip(sides, patch.box, frame)])
    at_rim = np.bincount(rim, minlength=count)
    openness = at_rim[1:] / np.sqrt(area[1:])
    main = 1 + int((area[1:] * np.exp(-3 * off_centre - 3 * openness)).argmax())

    kept = labels == main
    if count > 2:
        distance = cv2.distanceTransform((~kept).astype(np.uint8), cv2.DIST_L2, 3)
        near = np.bincount(labels[distance < 0.12 * np.sqrt(area[main])], minlength=count) > 0
        narrow = stats[:, cv2.CC_STAT_WIDTH] < 1.3 * stats[main, cv2.CC_STAT_WIDTH]
        wanted = near & narrow & (at_rim == 0) & (area > 0.002 * area[main])
        wanted[0], wanted[main] = False, True
        kept = wanted[labels]
    return kept.astype(np.uint8)
