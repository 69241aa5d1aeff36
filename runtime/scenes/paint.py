"""Painting placed sprites onto a background. Each touches only its own rectangle, in uint8."""

import cv2
import numpy as np

from gddne.runtime.labels.masks import overlap
from gddne.runtime.scenes.effects.blend import Blender
from gddne.runtime.scenes.effects.light import Colour, colour_shape, light
from gddne.runtime.scenes.effects.lighting import Lighting
from gddne.runtime.scenes.effects.shadow import cast_shadow, ground_shadows
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import grey_to_rgb


def paint(
    scene: np.ndarray,
    placements: list[Placement],
    colours: list[Colour],
    texture: np.ndarray | None,
    lighting: Lighting | None,
    blender: Blender,
) -> np.ndarray:
    """From back to front. Made distractors borrow `colours`, and patches of `texture`."""
    style, rng = blender.style, blender.rng
    scene, lean = blender.background(scene, placements), rng.uniform(-1, 1)
    for placement in reversed(placements):
        if lighting:
            for shadow in ground_shadows(placement, lighting) if style.shadows else ():
                blender.shadow(scene, placement, *shadow)
        elif rng.random() < style.shadows and (own := cast_shadow(placement, lean, rng)):
            blender.shadow(scene, placement, *own)
        blender.foreground(placement.warped)
        if placement.warped.instance.made:
            colour_shape(placement.warped, colours, texture, rng)
        else:
            light(placement.warped, style, rng, lighting)
        _paste(scene, placement)
    return scene


def _paste(scene: np.ndarray, placement: Placement) -> None:
    warped = placement.warped
    there, own = overlap(placement.x, placement.y, warped.alpha.shape, scene.shape)
    behind, cover = scene[there], grey_to_rgb(warped.alpha[own])
    colour = cv2.min(warped.on_black[own], cover)
    cv2.multiply(behind, cv2.bitwise_not(cover, cover), cover, 1 / 255)
    cv2.add(cover, colour, behind)
