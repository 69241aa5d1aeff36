"""New light on a sprite whose normals are known: a sky, a few lamps, and one highlight."""

import random

import cv2
import numpy as np

from gddne.runtime.scenes.effects.lighting import Lamps, unit
from gddne.runtime.scenes.warp import WarpedSprite, grey_to_rgb

SKY_FROM_ABOVE = 0.4  # by which what faces up is brighter than what faces sideways
HIGHLIGHT_LEVELS, SHININESS = 110, (15, 120)
FAINTEST_HIGHLIGHT = 4
TO_UNIT = np.eye(4) / 127.5 + np.outer([-1, -1, -1, 1 - 1 / 127.5], [0, 0, 0, 1])


def relight(warped: WarpedSprite, lamps: Lamps, rng: random.Random) -> None:
    """It keeps the mean brightness, apart from the highlight."""
    stored = warped.sprite.normals
    assert stored is not None
    warp, size = warped.frame_warp(stored.shape), warped.alpha.shape[::-1]
    normals = cv2.warpAffine(stored, warp, size, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    to_scene = np.eye(3, 4)  # the sprite may be turned or mirrored
    to_scene[:2, :2] = warp[:, :2] / np.hypot(*warp[:, :2])
    to_scene = to_scene @ TO_UNIT

    sky = np.array([0, -SKY_FROM_ABOVE, 0]) @ to_scene + [0, 0, 0, 1]
    facing = cv2.transform(normals, np.vstack([sky, lamps.directions @ to_scene]))
    shading = cv2.transform(np.maximum(facing, 0, out=facing), np.array([lamps.powers]))
    mean = max(cv2.mean(shading, warped.alpha)[0], 1e-3)
    gain = cv2.convertScaleAbs(shading, alpha=100 / mean)
    warped.on_black = cv2.multiply(warped.on_black, grey_to_rgb(gain), scale=1 / 100)

    peak, shininess = HIGHLIGHT_LEVELS * rng.random() ** 2, rng.uniform(*SHININESS)
    if peak > FAINTEST_HIGHLIGHT:
        # Blinn's cosine to a power, as a Gaussian of the distance from the halfway vector.
        to_scene[:, 3] -= unit(lamps.directions[0] + [0, 0, 1])
        apart = cv2.transform(normals, to_scene)
        glint = cv2.exp(cv2.transform(apart * apart, np.full((1, 3), -shininess / 2)))
        glint = cv2.multiply(glint, warped.alpha, scale=peak / 255, dtype=cv2.CV_8U)
        cv2.add(warped.on_black, grey_to_rgb(glint), warped.on_black)
