"""One sprite's colours in its scene. They may exceed its alpha until it is pasted."""

import colorsys
import random
from operator import mul

import cv2
import numpy as np

from gddne.runtime.scenes.effects.lighting import Lighting, draw_cast, draw_lamps
from gddne.runtime.scenes.effects.relight import relight
from gddne.runtime.scenes.instance import AS_SEEN
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.sources.shapes import SHAPE_GREY
from gddne.runtime.transform import colour_matrix

Colour = tuple[float, float, float]
MAX_MEAN_LEVEL = 250  # the most that an object's mean colour is raised to
# Shares of --contrast for all the shading, and for fine detail on top of that.
SHADING_STOPS, DETAIL_STOPS = (-0.4, 0.8), 1.5
DETAIL_SIZE = 0.02, 0.15  # of the sprite's size: what is finer counts as detail
# How a made shape is coloured. The patch is a piece of the background.
SHAPE_STOPS = -3, 0
OBJECT_COLOUR_CHANCE, PATCH_CHANCE, PATCH_COLOUR_CHANCE = 0.5, 0.5, 0.5
DARKEST_PATCH, PATTERN_LOG_SATURATION = 20, -2  # for a patch that gives only its pattern


def _raise_contrast(warped: WarpedSprite, stops: float, is_relit: bool, rng: random.Random) -> None:
    """Harder light than the turntable's deepens all the shading, and the fine detail more.

    Relighting sees to the shading, but its normals are too coarse for the detail.
    """
    steeper = 1 if is_relit else 2 ** (stops * rng.uniform(*SHADING_STOPS))
    detail = 2 ** (DETAIL_STOPS * stops * rng.random()) - 1
    flat = cv2.transform(warped.alpha, np.array(warped.sprite.colour)[:, None] / 255)
    shading = cv2.addWeighted(warped.on_black, 0.5, flat, -0.5, 128)  # level across the outline
    side = max(3, int(max(warped.alpha.shape) * rng.uniform(*DETAIL_SIZE))) | 1
    broad = cv2.blur(shading, (side, side))
    cv2.addWeighted(shading, steeper + detail - 1, broad, -detail, 128 * (2 - steeper), shading)
    cv2.addWeighted(warped.on_black, 1, shading, 2, -256, warped.on_black)


def light(
    warped: WarpedSprite, style: Style, rng: random.Random, shared: Lighting | None = None
) -> None:
    """With no `shared` lighting, the sprite gets its own."""
    is_relit = warped.sprite.normals is not None and (
        shared.relights if shared else rng.random() < style.relight
    )
    if style.contrast:
        _raise_contrast(warped, style.contrast, is_relit, rng)
    _expose(warped, style, rng, shared)
    if is_relit:
        relight(warped, shared.lamps if shared else draw_lamps(rng), rng)


def _expose(
    warped: WarpedSprite, style: Style, rng: random.Random, shared: Lighting | None
) -> None:
    t, known = warped.instance.transform, warped.instance.tint
    own = known or AS_SEEN
    level = max(*map(mul, warped.sprite.colour, own), 1)
    if not (t.log_brightness or t.log_saturation or known):
        return
    gain = 1.0
    if style.exposure:
        # A camera exposes for its scene: a dark object may come out lighter, and a white one never
        # so light that its shape is lost.
        darkness = 0 if known else max(0, 1 - level / 128)
        gain = 2 ** (2 * style.exposure * darkness * rng.random())
        gain *= min(1, MAX_MEAN_LEVEL / (level * 2**style.exposure))
    shifts = shared.cast if shared else draw_cast(rng)
    casts = [[gain * each * (1 + style.colour * shift)] for each, shift in zip(own, shifts)]
    warped.on_black = cv2.transform(warped.on_black, colour_matrix(t) * casts)


def colour_shape(
    warped: WarpedSprite, colours: list[Colour], photo: np.ndarray | None, rng: random.Random
) -> None:
    """Give a made shape an object's colour or any other, and sometimes a patch of the photo.

    These teach a detector that neither a colour nor a pasted edge makes an object.
    """
    t, (height, width) = warped.instance.transform, warped.alpha.shape
    value, saturation, hue = 255 * 2 ** rng.uniform(*SHAPE_STOPS), rng.random(), rng.random()
    colour = colorsys.hsv_to_rgb(hue, saturation**2, value)  # most real things are dull
    colour = rng.choice(colours) if colours and rng.random() < OBJECT_COLOUR_CHANCE else colour
    gains = [[each / SHAPE_GREY] for each in colour]
    size = max(height, width)
    if photo is not None and min(photo.shape[:2]) > size and rng.random() < PATCH_CHANCE:
        x, y = rng.randrange(photo.shape[1] - width), rng.randrange(photo.shape[0] - height)
        patch = photo[y : y + height, x : x + width]
        warped.on_black = cv2.multiply(warped.on_black, patch, scale=1 / 255)
        if rng.random() < PATCH_COLOUR_CHANCE:
            gains = [[255 / SHAPE_GREY]] * 3
        else:  # the patch's pattern alone
            level = max(DARKEST_PATCH, sum(cv2.mean(patch)) / 3)
            gains = [[gain * 255 / level] for (gain,) in gains]
            t = t._replace(log_saturation=PATTERN_LOG_SATURATION)
    warped.on_black = cv2.transform(warped.on_black, gains * colour_matrix(t))
