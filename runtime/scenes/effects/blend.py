"""The synthesis of Sapp, Saxena and Ng: foreground, background and shadow are each a linear blend
of the shot and a new image."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.labels.masks import overlap
from gddne.runtime.scenes.backgrounds import BackgroundCache, DecodedPhoto, PhotoPool
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite, grey_to_rgb

COMPONENTS = ("foreground", "background", "shadow")
SMOOTHING_SIGMA = 0.95  # of the slides' 3 x 3 filter
LEAST_TEXTURE_ZOOM = 0.5  # shrinking a texture further would alias


@dataclass(frozen=True)
class Blender:
    style: Style
    pools: dict[str, PhotoPool]  # a component has one if its new images come from a folder
    cache: BackgroundCache
    rng: random.Random
    position: float  # of the scene in its chunk, from 0 to 1

    def pick(self, pool: PhotoPool) -> DecodedPhoto:
        return self.cache.pick(pool, self.rng, self.position)

    def new_image(self, component: str, height: int, width: int) -> np.ndarray:
        source = getattr(self.style, component)
        if component in self.pools:
            window = self.cache.crop(self.pick(self.pools[component]), self.rng).image
            zoom = max(height / window.shape[0], width / window.shape[1], LEAST_TEXTURE_ZOOM)
            part = window[: round(height / zoom) or 1, : round(width / zoom) or 1]
            return cv2.resize(part, (width, height))
        if source in ("white", "black", "unaltered"):  # the shot will replace the last
            return np.full((height, width, 3), 255 * (source == "white"), np.uint8)
        generator = np.random.default_rng(self.rng.getrandbits(64))
        noise = generator.integers(0, 256, (height, width, 3), np.uint8)
        return noise if source == "uniform" else cv2.GaussianBlur(noise, (3, 3), SMOOTHING_SIGMA)

    def foreground(self, warped: WarpedSprite) -> None:
        if weight := self.style.weight_of("foreground"):
            new = self.new_image("foreground", *warped.alpha.shape)
            new = cv2.multiply(new, grey_to_rgb(warped.alpha), scale=1 / 255)
            warped.on_black = cv2.addWeighted(warped.on_black, 1 - weight, new, weight, 0)

    def background(self, scene: np.ndarray, placements: list[Placement]) -> np.ndarray:
        """Blend with the front object's shot, whose border is repeated to fill the scene."""
        shot = next((each for each in placements if each.warped.sprite.shot is not None), None)
        return self._with_shot("background", scene, shot, 0, 0)

    def shadow(
        self, scene: np.ndarray, placement: Placement, darkness: np.ndarray, x: int, y: int
    ) -> None:
        there, own = overlap(x, y, darkness.shape, scene.shape)
        if not (behind := scene[there]).size:
            return
        if self.style.shadow == "scene" and self.style.shadow_weight == 1:
            cv2.multiply(behind, grey_to_rgb(cv2.bitwise_not(darkness[own])), behind, 1 / 255)
            return
        if not darkness.any():
            return
        if self.style.shadow == "scene":
            new = cv2.convertScaleAbs(behind, alpha=1 - darkness.max() / 255)
        else:
            new = self.new_image("shadow", *behind.shape[:2])
        new = self._with_shot("shadow", new, placement, there[1].start, there[0].start)
        share = darkness[own].astype(np.float32) / darkness.max()
        scene[there] = cv2.blendLinear(behind, new, 1 - share, share)

    def _with_shot(
        self, component: str, new: np.ndarray, placement: Placement | None, x: int, y: int
    ) -> np.ndarray:
        weight = self.style.weight_of(component)
        if weight == 1 or not placement or (shot := placement.warped.sprite.shot) is None:
            return new
        warp = placement.frame_warp(shot.shape)
        warp[:, 2] -= x, y
        shot = cv2.warpAffine(shot, warp, new.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.addWeighted(shot, 1 - weight, new, weight, 0)
