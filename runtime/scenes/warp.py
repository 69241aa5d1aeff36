"""One sprite's shape in its scene: rotated, scaled, and with its edge softened or hardened."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.bank import Sprite
from gddne.runtime.transform import linear_part


@dataclass(slots=True)
class WarpedSprite:
    instance: PlannedInstance
    sprite: Sprite
    on_black: np.ndarray  # RGB, premultiplied
    alpha: np.ndarray
    warp: np.ndarray  # 2 x 3, from the sprite's pixels to these
    solid: Bitmap  # the pixels that its label counts

    @property
    def pose(self) -> tuple[float, float] | None:
        """A mirrored view faces the other way."""
        pose = self.sprite.pose
        return (round(-pose[0] % 360, 6), pose[1]) if pose and self.instance.mirrored else pose

    def corner_for(self, x: float, y: float) -> tuple[int, int]:
        """Where its first pixel lies if its middle is at this point."""
        return round(x - self.alpha.shape[1] / 2), round(y - self.alpha.shape[0] / 2)

    def frame_warp(self, shape: tuple[int, ...]) -> np.ndarray:
        """From an image of the sprite's whole frame, at any resolution, to these pixels."""
        x, y, width, height = self.sprite.frame
        across, down = width / shape[1], height / shape[0]
        to_sprite = [[across, 0, x + (across - 1) / 2], [0, down, y + (down - 1) / 2], [0, 0, 1]]
        return self.warp @ to_sprite


def grey_to_rgb(plane: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def _edged(rgba: np.ndarray, edge: str) -> tuple[np.ndarray, np.ndarray]:
    if edge == "blurred":
        rgba = cv2.GaussianBlur(rgba, (3, 3), 0)
    rgb, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
    if edge == "hard":
        solid = cv2.threshold(alpha, HALF_LEVEL, 255, cv2.THRESH_BINARY)[1]
        return cv2.divide(rgb, grey_to_rgb(alpha & solid), scale=255), solid  # x / 0 gives 0
    if edge == "feathered":
        fade = cv2.GaussianBlur(alpha, (3, 3), 0)
        rgb = cv2.multiply(rgb, grey_to_rgb(fade), scale=1 / 255)
        alpha = cv2.multiply(alpha, fade, scale=1 / 255)
    return rgb, alpha


def warp_sprite(
    instance: PlannedInstance, sprite: Sprite, style: Style, rng: random.Random
) -> WarpedSprite:
    rgba, (height, width) = sprite.on_black, sprite.on_black.shape[:2]
    a, b, c, d = linear_part(instance.transform, instance.pixels / sprite.extent)
    if instance.mirrored:
        a, c = -a, -c
    wide, tall = abs(a) * width + abs(b) * height, abs(c) * width + abs(d) * height
    room = 1 + style.truncation / 2  # a sprite that overhangs the scene by more is shrunk to fit
    fit = min(1, (style.size[0] * room - 1) / wide, (style.size[1] * room - 1) / tall)
    a, b, c, d = a * fit, b * fit, c * fit, d * fit
    size = max(3, math.ceil(wide * fit)), max(3, math.ceil(tall * fit))

    def centred(across: float, down: float) -> np.ndarray:
        """The warp of a copy of the sprite that was shrunk by these factors."""
        x, y = (width - across) / 2, (height - down) / 2
        left, top = (size[0] - 1) / 2 - a * x - b * y, (size[1] - 1) / 2 - c * x - d * y
        return np.array([[a * across, b * down, left], [c * across, d * down, top]])

    warp = used = centred(1, 1)
    # Bilinear sampling skips pixels when it shrinks by more than half.
    while math.hypot(a, c) * width / rgba.shape[1] < 0.5 and min(rgba.shape[:2]) > 3:
        rgba = cv2.resize(rgba, (rgba.shape[1] // 2, rgba.shape[0] // 2))
        used = centred(width / rgba.shape[1], height / rgba.shape[0])
    rgba = cv2.warpAffine(rgba, used, size, flags=cv2.INTER_LINEAR)
    on_black, alpha = _edged(rgba, rng.choice(style.edges))
    solid = Bitmap(cv2.threshold(alpha, HALF_LEVEL, 1, cv2.THRESH_BINARY)[1], 0, 0)
    return WarpedSprite(instance, sprite, on_black, alpha, warp, solid)
