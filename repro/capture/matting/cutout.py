"""From a silhouette at working size to a soft full-resolution cut-out and its shadow."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, resized, spread
from gddne.repro.capture.matting.silhouette import SQUARE, Patch
from gddne.runtime.transform import LUMA

_LUMA = LUMA[:, None].astype(np.float32)
FAINT_CONTRAST = 14.0  # levels; below it the silhouette says more about an edge than colour does


@dataclass(frozen=True)
class Cutout:
    box: Box  # where it lies in its frame
    rgba: np.ndarray  # uint8, straight alpha
    shadow: np.ndarray | None = None  # uint8, in the same box
    clutter: float = 0.0  # share of the object's surroundings that is neither bare nor shaded


def soft_edge(photo: np.ndarray, patch: Patch, mask: np.ndarray) -> np.ndarray:
    """RGBA of the patch's box. Each rim pixel is unmixed into the colours on either side of it."""
    zoom = patch.box.size_wh[0] / mask.shape[1]
    inside = spread(patch.picture, _core(mask), 1.2)
    behind = patch.plate + spread(patch.picture - patch.plate, _core(1 - mask), 1.2)
    rough = cv2.resize(cv2.GaussianBlur(mask * np.uint8(255), (5, 5), 0.8), patch.box.size_wh)
    rgba = cv2.cvtColor(patch.box.of(photo), cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = cv2.threshold(rough, 127, 255, cv2.THRESH_BINARY)[1]
    rim = np.flatnonzero(cv2.inRange(rough, 12, 251) > 0)
    pixels = rgba.reshape(-1, 4).view(np.uint32)[:, 0]  # one gather and one scatter serve all four
    y, x = np.divmod(rim.astype(np.int32), rough.shape[1])
    at = (x + 0.5) / zoom - 0.5, (y + 0.5) * mask.shape[0] / rough.shape[0] - 0.5
    colour = pixels[rim].view(np.uint8).reshape(-1, 4).T[:3].astype(np.float32, order="C")
    prior = rough.take(rim) / np.float32(255)
    unmixed = _unmixed(colour, _sample(inside, *at), _sample(behind, *at), prior, zoom)
    pixels[rim] = np.clip(unmixed + 0.5, 0, 255).T.astype(np.uint8, order="C").view(np.uint32)[:, 0]
    return rgba


def _unmixed(
    colour: np.ndarray, fore: np.ndarray, back: np.ndarray, prior: np.ndarray, zoom: float
) -> np.ndarray:
    """(4, N) straight RGBA from (3, N) colours. `prior` is the blurred silhouette, in 0..1."""
    # Cameras store colour at half the resolution of brightness, so brightness counts for more.
    gap = fore - back
    axis = 0.3 * gap + 2.1 * _LUMA * (gap * _LUMA).sum(0)
    shape = np.clip((prior - 0.5) * max(1.6, zoom) + 0.5, 0, 1)
    alpha = ((colour - back) * axis).sum(0) + FAINT_CONTRAST**2 * shape
    alpha /= (gap * axis).sum(0) + FAINT_CONTRAST**2
    alpha = np.clip((alpha - 0.06) / 0.86, np.clip(prior * 6 - 4.9, 0, 1), np.clip(prior * 5, 0, 1))

    detail = (colour + (1 - alpha) * gap - fore) * alpha
    hue = back - back.mean(0)
    spill = np.maximum((detail * hue).sum(0), 0) / ((hue * hue).sum(0) + 200)
    return np.vstack([fore + detail - spill * hue, alpha * 255])


def cast_shadow(patch: Patch, mask: np.ndarray) -> np.ndarray:
    """uint8 at the patch's size: the share of the light that the object's shadow takes away."""
    seen, noise = patch.seen, patch.backdrop.light_noise
    clear = cv2.dilate(mask, SQUARE) == 0
    size = np.sqrt(np.count_nonzero(mask)) + 1
    distance = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    far = seen.light[distance > 0.6 * size]  # folds in a cloth are dark out there too
    floor = max(2 * noise, -float(np.percentile(far, 4)) if far.size > 200 else 0)
    lost = np.maximum(-seen.light - floor, 0) / seen.level
    lost *= np.clip(seen.level / 25 - 1.4, 0, 1)  # on black there is no light to lose
    lost = spread(lost * clear, clear, 1.0)
    lost *= np.clip(2 - distance / (0.45 * size), 0, 1)
    count, labels = cv2.connectedComponents((lost > 0.02).astype(np.uint8) | mask)
    lost *= (np.bincount(labels[mask > 0], minlength=count) > 0)[labels]
    lost *= cv2.erode(mask, SQUARE, iterations=3) == 0
    for axis, length in enumerate(lost.shape):  # so that the frame's edge draws no line
        steps = np.minimum(np.arange(length), np.arange(length)[::-1])
        lost *= np.expand_dims(np.minimum(steps / (0.08 * size), 1), 1 - axis).astype(np.float32)
    return cv2.convertScaleAbs(lost, alpha=255)


def assemble(rgba: np.ndarray, box: Box, shadow: np.ndarray, shadow_box: Box) -> Cutout:
    """Put the object and its shadow, which covers the larger `shadow_box`, in one tight frame."""
    tight = Box.around(rgba[..., 3]).moved(box.left, box.top)
    frame = tight.grown(2, shadow_box)
    if shadow.max() > 5:
        frame = frame.union(Box.around(shadow > 2).placed(shadow, shadow_box))
    layer = np.zeros((*frame.size_wh[::-1], 4), np.uint8)
    tight.moved(-frame.left, -frame.top).of(layer)[:] = tight.moved(-box.left, -box.top).of(rgba)
    part = frame.moved(-shadow_box.left, -shadow_box.top)
    return Cutout(frame, cleared(layer), part.of(resized(shadow, shadow_box.size_wh)))


def cleared(rgba: np.ndarray) -> np.ndarray:
    """Black where nothing shows, which halves the file."""
    pixels = rgba.view(np.uint32)
    return (pixels * (pixels >= 1 << 24)).view(np.uint8)


def _core(mask: np.ndarray) -> np.ndarray:
    """Weights that favour pixels clear of the edge, but still serve parts too thin to have any."""
    once = cv2.erode(mask, SQUARE)
    return cv2.erode(once, SQUARE) + np.float32(0.08) * once + np.float32(0.005) * mask


def _sample(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(3, N) bilinear samples. The points go in rows, since remap takes 32,767 at most."""
    maps = (np.resize(v.astype(np.float32), (len(v) // 1024 + 1, 1024)) for v in (x, y))
    samples = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(samples.reshape(-1, 3)[: len(x)].T)
