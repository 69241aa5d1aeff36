"""Painting placed things onto the scene, and the camera that then looks at it.

All of it stays in uint8, and a thing touches only its own rectangle.
"""

import math
import random
from functools import lru_cache

import cv2
import numpy as np

from gddne.runtime.labels.masks import overlap
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite, grey_to_rgb

SHADOW_CELLS, SHADOW_PAD = 12, 3
NOISE_SIGMA, NOISE_SPARE = 32, 64
_LEVELS = np.arange(256, dtype=np.float32) / 255


def paste(scene: np.ndarray, warped: WarpedSprite) -> None:
    there, own = overlap(warped.x, warped.y, warped.alpha.shape, scene.shape)
    behind, cover = scene[there], grey_to_rgb(warped.alpha[own])
    colour = cv2.min(warped.on_black[own], cover)
    cv2.multiply(behind, cv2.bitwise_not(cover, cover), cover, 1 / 255)
    cv2.add(cover, colour, behind)


def frame_warp(warped: WarpedSprite, shape: tuple[int, ...]) -> np.ndarray:
    """From an image of the sprite's whole frame, at any resolution, to the scene."""
    x, y, width, height = warped.sprite.frame
    across, down = width / shape[1], height / shape[0]
    warp = warped.warp @ [
        [across, 0, x + (across - 1) / 2],
        [0, down, y + (down - 1) / 2],
        [0, 0, 1],
    ]
    warp[:, 2] += warped.x, warped.y
    return warp


def cast_shadow(
    warped: WarpedSprite, lean: float, rng: random.Random
) -> tuple[np.ndarray, int, int] | None:
    """The share of light lost around a thing, with its x and y in the scene.

    It is the captured shadow if there is one, or else the outline, softened and shifted.
    """
    height, width = warped.alpha.shape
    if warped.sprite.shadow is not None:
        lost, strength = warped.sprite.shadow, rng.uniform(0.7, 1.5)
        warp = frame_warp(warped, lost.shape)
    else:
        lost = cv2.resize(warped.alpha, (SHADOW_CELLS, SHADOW_CELLS))
        lost = cv2.copyMakeBorder(lost, *[SHADOW_PAD] * 4, cv2.BORDER_CONSTANT, value=0)
        lost, strength = cv2.GaussianBlur(lost, (3, 3), 0), rng.uniform(0.2, 0.6)
        across, down = width / SHADOW_CELLS, height / SHADOW_CELLS * rng.uniform(0.5, 0.9)
        x = warped.x + (0.5 - SHADOW_PAD) * across + 0.12 * lean * width
        y = warped.y + 1.06 * height - (SHADOW_CELLS + SHADOW_PAD - 0.5) * down
        warp = np.array([[across, 0, x], [0, down, y]])
    left, top, wide, tall = cv2.boundingRect(cv2.threshold(lost, 5, 1, cv2.THRESH_BINARY)[1])
    if not wide:
        return None
    corners = [[left - 1, left + wide] * 2, [top - 1] * 2 + [top + tall] * 2, [1] * 4]
    xs, ys = (warp @ corners).tolist()
    x, y = int(min(xs)), int(min(ys))
    warp[:, 2] -= x, y
    size = int(max(xs)) - x + 1, int(max(ys)) - y + 1
    return cv2.warpAffine(cv2.convertScaleAbs(lost, alpha=strength), warp, size), x, y


def darken(scene: np.ndarray, lost: np.ndarray, x: int, y: int) -> None:
    there, own = overlap(x, y, lost.shape, scene.shape)
    if (behind := scene[there]).size:
        cv2.multiply(behind, grey_to_rgb(cv2.bitwise_not(lost[own])), behind, 1 / 255)


@lru_cache(2)
def _noise(height: int, width: int) -> np.ndarray:
    """Centred on 128. Scenes take windows of it, which is far faster than drawing anew."""
    shape = height + NOISE_SPARE, width + NOISE_SPARE, 3
    normal = np.random.default_rng(0).standard_normal(shape, np.float32)
    return (normal * NOISE_SIGMA + 128.5).clip(0, 255).astype(np.uint8)


def apply_gamma(image: np.ndarray, gamma: float) -> None:
    cv2.LUT(image, (_LEVELS**gamma * 255 + 0.5).astype(np.uint8), image)


def camera_effects(scene: np.ndarray, style: Style, rng: random.Random) -> np.ndarray:
    """Gamma, blur and noise fall on objects and background alike, which ties them together."""
    if style.gamma and rng.random() < 0.5:
        apply_gamma(scene, math.exp(style.gamma * rng.uniform(-1, 1)))
    if (sigma := style.blur * rng.uniform(-0.3, 1)) > 0.35:
        taps = 2 * max(1, round(1.5 * sigma)) + 1
        scene = cv2.GaussianBlur(scene, (taps, taps), sigma)
    if (gain := style.noise * rng.uniform(-0.3, 1) / NOISE_SIGMA) > 0.02:
        (height, width), x, y = (
            scene.shape[:2],
            rng.randrange(NOISE_SPARE),
            rng.randrange(NOISE_SPARE),
        )
        noise = _noise(height, width)[y : y + height, x : x + width]
        cv2.addWeighted(scene, 1, noise, gain, -128 * gain, scene)
    return scene
