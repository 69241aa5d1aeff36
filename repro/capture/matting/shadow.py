"""The shadow layer: the share of the light that the object takes from its backdrop."""

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.imaging import blurred, fill_in, ramp
from gddne.repro.capture.masks import connected_to, dilated, eroded, share_of
from gddne.repro.capture.matting.backdrop import BackdropModel
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.capture.matting.roi import Roi
from gddne.runtime.images import resized

SHADOW_REACH = 0.4  # of the object's box, that its shadow may lie beyond it
SHADOW_ROI_SIDE = 160
FAINTEST = 0.02  # share of the light
LIT_LEVELS = 35, 60  # of the backdrop: on black there is no light to lose
COVERED_ALPHA = 64  # from which the object hides the backdrop
# Distances from the object over the root of its area: where a shadow begins to fade, beyond which
# dark is a fold in the cloth, and over which it fades at the picture's edge.
FADE_DISTANCE, FOLD_DISTANCE, EDGE_FADE = 0.45, 0.6, 0.08
FOLD_PERCENTILE, FEWEST_FOLD_PIXELS = 4, 200
SHARP_EDGE = 6.0  # levels of fine detail, which no soft shadow has
MOST_SHARP = 0.01  # share of a shadow that may be sharp edges; more is a disc, print or clutter


def with_shadow(cutout: Cutout, photo: np.ndarray, backdrop: BackdropModel) -> Cutout:
    """The cut-out in a box that holds its shadow too; or as it is, if the backdrop is too busy."""
    around = cutout.box.padded(SHADOW_REACH, backdrop.region)
    roi = Roi.of(photo, around, backdrop, SHADOW_ROI_SIDE)
    mask = resized(cutout.box.paste(cutout.rgba[..., 3], around), roi.size_wh) > COVERED_ALPHA
    lost = _lost_light(roi, mask)
    light = roi.diff.light
    sharp = abs(light - blurred(light, sigma=1)) > SHARP_EDGE
    if share_of(sharp, (lost > FAINTEST) & ~dilated(mask, 4)) > MOST_SHARP:
        return cutout
    shadow, box = cv2.convertScaleAbs(lost, alpha=255), cutout.box
    if lost.max() > FAINTEST:
        box = box.union(Box.around(shadow > 2).to_photo(shadow, around))
    shadow = box.relative_to(around).crop(resized(shadow, around.size_wh))
    return Cutout(box, cutout.box.paste(cutout.rgba, box), shadow)


def _lost_light(roi: Roi, mask: np.ndarray) -> np.ndarray:
    diff, clear = roi.diff, ~dilated(mask)
    size = np.sqrt(np.count_nonzero(mask)) + 1
    distance = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    far = diff.light[distance > FOLD_DISTANCE * size]
    folds = -float(np.percentile(far, FOLD_PERCENTILE)) if far.size > FEWEST_FOLD_PIXELS else 0
    lost = np.maximum(-diff.light - max(2 * roi.backdrop.light_noise, folds), 0) / diff.level
    lost *= ramp(diff.level, LIT_LEVELS)
    lost = fill_in(lost * clear, clear, sigma=1.0)
    lost *= ramp(distance, (2 * FADE_DISTANCE * size, FADE_DISTANCE * size))
    lost *= connected_to((lost > FAINTEST) | mask, mask) & ~eroded(mask, 3)
    for axis, length in enumerate(lost.shape):  # so that the frame's edge draws no line
        steps = np.minimum(np.arange(length), np.arange(length)[::-1])
        fade = np.minimum(steps / (EDGE_FADE * size), 1).astype(np.float32)
        lost *= np.expand_dims(fade, 1 - axis)
    return lost
