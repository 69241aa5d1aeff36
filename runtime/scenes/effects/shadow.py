"""The shadow that a placed sprite casts on what lies behind it."""

import math
import random
from collections.abc import Iterator

import cv2
import numpy as np

from gddne.runtime.images import bounds_above
from gddne.runtime.scenes.effects.lighting import Lighting
from gddne.runtime.scenes.placement import Placement

SHADOW_CELLS, SHADOW_PAD = 12, 3  # the coarse grid on which an outline is softened, and its margin
CAPTURED_STRENGTH, MADE_STRENGTH = (0.7, 1.5), (0.2, 0.6)  # ranges of a factor on the darkness
# A made shadow's height, the place of its foot and its largest shift sideways, over the sprite's.
MADE_HEIGHT, MADE_FOOT, MADE_LEAN = (0.5, 0.9), 1.06, 0.12
FAINTEST = 5  # of 255: a fainter shadow is not drawn
CONTACT_STRENGTH, CONTACT_SPREAD = 0.6, 0.12  # of the shadow under a thing, and its added width
CAST_STRENGTH, THINNEST = 0.7, 0.12  # under one lamp alone, and a footprint's least depth
Shadow = tuple[np.ndarray, int, int]  # darkness, 255 where no light is left, and its x and y


def cast_shadow(placement: Placement, lean: float, rng: random.Random) -> Shadow | None:
    """The captured shadow if there is one, or else the outline, softened and shifted.

    `lean`, from -1 to 1, is the side to which the scene's light casts it.
    """
    warped = placement.warped
    height, width = warped.alpha.shape
    if warped.sprite.shadow is not None:
        darkness, strength = warped.sprite.shadow, rng.uniform(*CAPTURED_STRENGTH)
        warp = placement.frame_warp(darkness.shape)
    else:
        darkness, strength = _softened(warped.alpha), rng.uniform(*MADE_STRENGTH)
        across, down = width / SHADOW_CELLS, height / SHADOW_CELLS * rng.uniform(*MADE_HEIGHT)
        x = placement.x + (0.5 - SHADOW_PAD) * across + MADE_LEAN * lean * width
        y = placement.y + MADE_FOOT * height - (SHADOW_CELLS + SHADOW_PAD - 0.5) * down
        warp = np.array([[across, 0, x], [0, down, y]])
    return _in_scene(darkness, warp, strength)


def ground_shadows(placement: Placement, lighting: Lighting) -> Iterator[Shadow]:
    """The shadow where a sprite touches its plane, and the one that the first lamp casts there.

    Both are its outline, stretched from its footprint to where the shadow of its top falls.
    """
    left, top, right, bottom = placement.warped.solid.bounds
    darkness = _softened(placement.warped.alpha[top:bottom, left:right])
    sin, cos = math.sin(tilt := math.radians(lighting.tilt)), math.cos(tilt)
    tall = min(placement.warped.instance.height, (bottom - top) / max(cos, THINNEST))
    deep = max(bottom - top - tall * cos, THINNEST * (bottom - top))  # its footprint, as it shows
    foot = placement.x + (left + right) / 2, placement.y + bottom - deep / 2
    kinds = [((0.0, 0.0), CONTACT_SPREAD * (right - left), CONTACT_STRENGTH)]
    if lighting.slope:
        powers = lighting.lamps.powers
        kinds.append((lighting.slope, 0, CAST_STRENGTH * math.sqrt(powers[1] / sum(powers))))
    for (aside, away), spread, strength in kinds:
        across, up = aside * tall, away * sin * tall  # from the foot to the top's shadow
        length = math.copysign(deep + spread + abs(up), deep + up)
        shear = -across * up / length
        width = right - left + spread + abs(across) - abs(shear)
        linear = np.array([[width, shear], [0, length]]) / SHADOW_CELLS
        middle = np.add(foot, (across / 2, -up / 2))
        warp = np.column_stack([linear, middle - linear.sum(1) * (len(darkness) - 1) / 2])
        if shadow := _in_scene(darkness, warp, strength):
            yield shadow


def _softened(alpha: np.ndarray) -> np.ndarray:
    coarse = cv2.resize(alpha, (SHADOW_CELLS, SHADOW_CELLS))
    coarse = cv2.copyMakeBorder(coarse, *[SHADOW_PAD] * 4, cv2.BORDER_CONSTANT, value=0)
    return cv2.GaussianBlur(coarse, (3, 3), 0)


def _in_scene(darkness: np.ndarray, warp: np.ndarray, strength: float) -> Shadow | None:
    left, top, wide, tall = bounds_above(darkness, FAINTEST)
    if not wide:
        return None
    corners = [[left - 1, left + wide] * 2, [top - 1] * 2 + [top + tall] * 2, [1] * 4]
    xs, ys = (warp @ corners).tolist()
    x, y = int(min(xs)), int(min(ys))
    warp[:, 2] -= x, y
    size = int(max(xs)) - x + 1, int(max(ys)) - y + 1
    return cv2.warpAffine(cv2.convertScaleAbs(darkness, alpha=strength), warp, size), x, y
