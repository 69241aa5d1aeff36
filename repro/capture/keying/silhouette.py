"""Which pixels are the object, at a working size of a few hundred pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.keying.backdrop import Backdrop
from gddne.repro.capture.keying.boxes import Box, reduced
from gddne.repro.capture.keying.colours import ColourModel, Difference, first_guess
from gddne.repro.capture.keying.graphcut import SQUARE, cheapest_cut

OUTLINE_COST = 8.0  # of one pixel of outline where the picture shows no edge, in log-odds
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
    if rough:
        return (cv2.blur(evidence, (3, 3)) > 0).astype(np.uint8)
    # Lenses and codecs smear a strong colour onto the pixels beside it, so those prove nothing.
    seen = patch.seen
    strength = cv2.magnitude(seen.light * 1.7, cv2.magnitude(seen.tint_a, seen.tint_b))
    strongest = cv2.dilate(strength, SQUARE, iterations=2)
    between = cv2.erode(cv2.dilate(strongest, SQUARE), SQUARE, iterations=3, borderValue=0)
    evidence[(between < 0.35 * strongest) & (evidence > 0)] = 0
    # The object's own dark greys must not vouch for the smooth, deep shadow beneath it.
    across, down = (_parting_cost(patch, axis, strength) for axis in (1, 0))
    deep = seen.shadow_like(patch.backdrop.tint_noise) & (seen.light < -0.3 * seen.level)
    evidence[deep & (across + down > 0.8 * OUTLINE_COST) & (evidence > 0.1)] = 0.1
    evidence[[0, -1]] -= RIM_COST
    evidence[:, [0, -1]] -= RIM_COST
    return cheapest_cut(evidence, across, down)


def _parting_cost(patch: Patch, axis: int, strength: np.ndarray) -> np.ndarray:
    """Cheap along sharp edges, which objects have. A shadow's edge is soft, however deep it is."""
    shape = (1, -1) if axis else (-1, 1)
    step = np.array([0, -1, 1], np.float32).reshape(shape)
    gentle = cv2.getGaussianKernel(7, 1.5, cv2.CV_32F).reshape(shape)
    sharp, steep = np.zeros((2, *patch.seen.light.shape), np.float32)
    for plane in (patch.seen.light, patch.seen.tint_a, patch.seen.tint_b):
        slope = cv2.filter2D(plane, -1, step)
        excess = slope - cv2.filter2D(slope, -1, gentle)
        sharp += np.clip(excess * slope, 0, excess * excess)
        steep += slope * slope
    ringing = 0.012 * cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, SQUARE, iterations=4)
    noise = 1.5 + 4 * float(np.median(sharp[::4, ::4])) + ringing * ringing
    return OUTLINE_COST * (0.03 + 0.85 / (1 + sharp / (2 * noise)) + 0.15 / (1 + steep / 300))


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
