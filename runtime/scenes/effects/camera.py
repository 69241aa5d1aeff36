"""What a camera does to a finished scene: gamma, blur and noise."""

import math
import random
from functools import lru_cache

import cv2
import numpy as np

from gddne.runtime.scenes.style import Style

NOISE_SIGMA, NOISE_SPARE = 32, 64  # of the stored noise, and the pixels by which a window may move
GAMMA_CHANCE = 0.5
STRENGTHS = -0.3, 1  # of the style's blur and noise; a scene that draws under 0 gets none
LEAST_SIGMA, LEAST_GAIN = 0.35, 0.02  # weaker blur and noise would barely change a pixel
KERNEL_RADIUS = 1.5  # in sigmas
_LEVELS = np.arange(256, dtype=np.float32) / 255


@lru_cache(2)
def _noise(height: int, width: int) -> np.ndarray:
    """Gaussian noise around 128. Scenes take windows of it, which is faster than drawing anew."""
    shape = height + NOISE_SPARE, width + NOISE_SPARE, 3
    normal = np.random.default_rng(0).standard_normal(shape, np.float32)
    return (normal * NOISE_SIGMA + 128.5).clip(0, 255).astype(np.uint8)


def apply_gamma(image: np.ndarray, gamma: float) -> None:
    cv2.LUT(image, (_LEVELS**gamma * 255 + 0.5).astype(np.uint8), image)


def camera_effects(scene: np.ndarray, style: Style, rng: random.Random) -> np.ndarray:
    """Gamma, blur and noise fall on objects and background alike, which ties them together."""
    if style.gamma and rng.random() < GAMMA_CHANCE:
        apply_gamma(scene, math.exp(style.gamma * rng.uniform(-1, 1)))
    if (sigma := style.blur * rng.uniform(*STRENGTHS)) > LEAST_SIGMA:
        taps = 2 * max(1, round(KERNEL_RADIUS * sigma)) + 1
        scene = cv2.GaussianBlur(scene, (taps, taps), sigma)
    if (gain := style.noise * rng.uniform(*STRENGTHS) / NOISE_SIGMA) > LEAST_GAIN:
        height, width = scene.shape[:2]
        x, y = rng.randrange(NOISE_SPARE), rng.randrange(NOISE_SPARE)
        noise = _noise(height, width)[y : y + height, x : x + width]
        cv2.addWeighted(scene, 1, noise, gain, -128 * gain, scene)
    return scene
