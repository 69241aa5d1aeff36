"""From an outline at working size to a soft cut-out at full resolution."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.imaging import fill_in, ramp
from gddne.repro.capture.matting.roi import Roi
from gddne.runtime.images import resized
from gddne.runtime.transform import LUMA

_LUMA = LUMA[:, None].astype(np.float32)
FAINT_CONTRAST = 14.0  # levels; below it the outline says more about an edge than colour does
OUTLINE_TRUST = 0.25  # the weight of the outline beside that of colour, at any contrast
NOISE_BELOW, NOISE_ABOVE = 0.06, 0.92  # alphas beyond these are 0 and 1
RIM_LEVELS = 12, 251  # of the blurred outline, between which pixels are unmixed
# Cameras store colour at half the resolution of brightness, so brightness counts for more.
RGB_WEIGHT, LUMA_WEIGHT = 0.3, 2.1
LEAST_STEEPNESS = 1.6  # by which the blurred outline is sharpened again
# A glossy edge mirrors the backdrop and so looks half transparent. The blurred outline limits that:
# over these ranges of it, the least and the most alpha rise from 0 to 1.
LEAST_ALPHA_RAMP, MOST_ALPHA_RAMP = (0.45, 0.95), (0, 0.2)
GREY_HUE = 200  # squared levels of a backdrop's hue, below which little spill is removed
REMAP_ROW = 1024
CORE_WEIGHTS = {3: 1, 2: 0.2, 1: 0.02, 0: 0.002}  # added for lying so many pixels from the edge


@dataclass(frozen=True)
class Cutout:
    box: Box  # where it lies in its frame
    rgba: np.ndarray  # uint8, straight alpha
    shadow: np.ndarray | None = None  # uint8, in the same box

    def mask_in(self, small: np.ndarray, photo: np.ndarray) -> np.ndarray:
        """Its boolean mask in `small`, which is a reduced copy of its photo."""
        at, mask = self.box.to_picture(small, Box.whole(photo)), np.zeros(small.shape[:2], bool)
        if all(at.size_wh):
            at.crop(mask)[:] = resized(self.rgba[..., 3], at.size_wh) > 127
        return mask


def cutout_from_matte(photo: np.ndarray, matte: np.ndarray) -> Cutout | None:
    """The cut-out that a whole photo's matte gives as it is, or None if that is empty."""
    if not matte.any():
        return None
    box = Box.around(matte).grown(2, Box.whole(photo))
    return Cutout(box, blacked_out(np.dstack([box.crop(photo)[..., :3], box.crop(matte)])))


def soft_edge(photo: np.ndarray, roi: Roi, inside_outline: np.ndarray) -> Cutout | None:
    """Each rim pixel is unmixed into the colours on either side of it."""
    mask = inside_outline.view(np.uint8)
    zoom = roi.box.size_wh[0] / mask.shape[1]
    inside = fill_in(roi.picture, _core(mask), sigma=1.2)
    behind = roi.plate + fill_in(roi.picture - roi.plate, _core(1 - mask), sigma=1.2)
    rough = cv2.resize(cv2.GaussianBlur(mask * np.uint8(255), (5, 5), 0.8), roi.box.size_wh)
    rgba = cv2.cvtColor(roi.box.crop(photo), cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = cv2.threshold(rough, 127, 255, cv2.THRESH_BINARY)[1]
    rim = np.flatnonzero(cv2.inRange(rough, *RIM_LEVELS) > 0)
    pixels = rgba.reshape(-1, 4).view(np.uint32)[:, 0]  # one gather and one scatter serve all four
    y, x = np.divmod(rim.astype(np.int32), rough.shape[1])
    at = (x + 0.5) / zoom - 0.5, (y + 0.5) * mask.shape[0] / rough.shape[0] - 0.5
    colour = pixels[rim].view(np.uint8).reshape(-1, 4).T[:3].astype(np.float32, order="C")
    prior = rough.take(rim) / np.float32(255)
    unmixed = _unmixed(colour, _sample(inside, *at), _sample(behind, *at), prior, zoom)
    pixels[rim] = np.clip(unmixed + 0.5, 0, 255).T.astype(np.uint8, order="C").view(np.uint32)[:, 0]
    tight = Box.around(rgba[..., 3])
    if not all(tight.size_wh):
        return None
    tight = tight.grown(2, Box.whole(rgba))
    return Cutout(tight.moved(*roi.box[:2]), blacked_out(np.ascontiguousarray(tight.crop(rgba))))


def _unmixed(
    colour: np.ndarray, fore: np.ndarray, back: np.ndarray, prior: np.ndarray, zoom: float
) -> np.ndarray:
    """(4, N) straight RGBA from (3, N) colours. `prior` is the blurred outline, in 0..1."""
    gap = fore - back
    axis = RGB_WEIGHT * gap + LUMA_WEIGHT * _LUMA * (gap * _LUMA).sum(0)
    shape = np.clip((prior - 0.5) * max(LEAST_STEEPNESS, zoom) + 0.5, 0, 1)
    contrast = (gap * axis).sum(0)
    trust = FAINT_CONTRAST**2 + OUTLINE_TRUST * contrast
    alpha = (((colour - back) * axis).sum(0) + trust * shape) / (contrast + trust)
    least, most = ramp(prior, LEAST_ALPHA_RAMP), ramp(prior, MOST_ALPHA_RAMP)
    alpha = np.clip((alpha - NOISE_BELOW) / (NOISE_ABOVE - NOISE_BELOW), least, most)

    detail = (colour + (1 - alpha) * gap - fore) * alpha
    hue = back - back.mean(0)
    spill = np.maximum((detail * hue).sum(0), 0) / ((hue * hue).sum(0) + GREY_HUE)
    return np.vstack([fore + detail - spill * hue, alpha * 255])


def blacked_out(rgba: np.ndarray) -> np.ndarray:
    """With its transparent pixels black, which halves the size of its file."""
    pixels = rgba.view(np.uint32)
    return (pixels * (pixels >= 1 << 24)).view(np.uint8)


def _core(mask: np.ndarray) -> np.ndarray:
    """Weights that favour pixels clear of the edge, but still serve parts too thin to have any."""
    layers = [np.float32(w) * cv2.erode(mask, None, iterations=n) for n, w in CORE_WEIGHTS.items()]
    return reduce(np.add, layers)


def _sample(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(3, N) bilinear samples. The points go in rows, since remap takes 32,767 at most."""
    maps = (np.resize(v.astype(np.float32), (len(v) // REMAP_ROW + 1, REMAP_ROW)) for v in (x, y))
    samples = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(samples.reshape(-1, 3)[: len(x)].T)
