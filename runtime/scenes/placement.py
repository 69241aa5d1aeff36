"""Where a sprite lies in its scene and what shows of it, from which its label follows."""

import math
from dataclasses import dataclass

import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.scenes.warp import WarpedSprite


@dataclass(slots=True)
class Placement:
    warped: WarpedSprite
    x: int  # of its first pixel, in the scene
    y: int
    area: int  # of its whole mask
    framed: Bitmap  # the part of the mask that lies inside the scene
    showing: Bitmap  # the part of that which nothing hides

    def label(self, whole_box: bool) -> Label | None:
        """None for a distractor. A whole box takes in the hidden pixels too."""
        warped, instance = self.warped, self.warped.instance
        if instance.category is None:
            return None
        showing = self.showing.trimmed()
        return Label(
            instance.category,
            (self.framed if whole_box else showing).bounds,
            showing,
            warped.pose,
            visible=round(showing.area / self.area, 3),
            transform=instance.paper_transform,
            truncated=self.framed.area < self.area,
            mirrored=instance.mirrored,
            model_made=instance.model_made,
            roll=warped.pose and round(math.degrees(math.remainder(self._roll, math.tau)), 2),
            rotation=self._rotation(),
        )

    @property
    def _roll(self) -> float:
        instance = self.warped.instance
        return instance.transform.rotation_radians + instance.drawn_roll

    def _rotation(self) -> tuple[tuple[float, ...], ...] | None:
        """A mirror image is no rotation of its object."""
        filmed = self.warped.sprite.rotation
        if filmed is None or self.warped.instance.mirrored:
            return None
        cos, sin = math.cos(self._roll), math.sin(self._roll)
        turned = np.dot([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], filmed)
        return tuple(map(tuple, turned.round(4).tolist()))

    def frame_warp(self, shape: tuple[int, ...]) -> np.ndarray:
        """From an image of the sprite's whole frame, at any resolution, to the scene."""
        warp = self.warped.frame_warp(shape)
        warp[:, 2] += self.x, self.y
        return warp
