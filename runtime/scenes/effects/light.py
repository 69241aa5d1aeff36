"""One sprite's colours in its scene. They may exceed its alpha until it is pasted."""

import colorsys
import random

import cv2
import numpy as np

from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.transform import colour_matrix

Colour = tuple[float, float, float]
SHAPE_GREY = 200
MAX_MEAN_LEVEL = 250  # the most that an object's mean colour is raised to


def _raise_contrast(warped: WarpedSprite, stops: float, rng: random.Random) -> None:
    """Harder light than the turntable's deepens all the shading, and the fine detail more."""
    steeper, detail = 2 ** (stops * rng.uniform(-0.4, 0.8)), 2 ** (1.5 * stops * rng.random()) - 1
    flat = cv2.transform(warped.alpha, np.array(warped.sprite.colour)[:, None] / 255)
    shading = cv2.addWeighted(warped.on_black, 0.5, flat, -0.5, 128)  # level across the outline
    side = max(3, int(max(warped.alpha.shape) * rng.uniform(0.02, 0.15))) | 1
    broad = cv2.blur(shading, (side, side))
    cv2.addWeighted(shading, steeper + detail - 1, broad, -detail, 128 * (2 - steeper), shading)
    cv2.addWeighted(warped.on_black, 1, shading, 2, -256, warped.on_black)


def light(warped: WarpedSprite, style: Style, rng: random.Random) -> None:
    t, level = warped.instance.transform, max(*warped.sprite.colour, 1)
    if style.contrast:
        _raise_contrast(warped, style.contrast, rng)
    if not (t.log_brightness or t.log_saturation):
        return
    gain = 1.0
    if style.exposure:
        # A camera exposes for its scene: a dark object may come out lighter, and a white one never
        # so light that its shape is lost.
        gain = 2 ** (2 * style.exposure * max(0, 1 - level / 128) * rng.random())
        gain *= min(1, MAX_MEAN_LEVEL / (level * 2**style.exposure))
    warmth = rng.uniform(-1, 1)  # lamps differ mostly from blue to orange
    tints = (0.7 * way * warmth + 0.3 * rng.uniform(-1, 1) for way in (1, 0, -1))
    casts = [[gain * (1 + style.colour * tint)] for tint in tints]
    warped.on_black = cv2.transform(warped.on_black, colour_matrix(t) * casts)


def colour_shape(
    warped: WarpedSprite, colours: list[Colour], photo: np.ndarray | None, rng: random.Random
) -> None:
    """Give a made shape an object's colour or any other, and sometimes a patch of the photo.

    These teach a detector that neither a colour nor a pasted edge makes an object.
    """
    t, (height, width) = warped.instance.transform, warped.alpha.shape
    top, purity, hue = 255 * 2 ** rng.uniform(-3, 0), rng.random(), rng.random()
    colour = colorsys.hsv_to_rgb(hue, purity**2, top)  # most real things are dull
    colour = rng.choice(colours) if colours and rng.random() < 0.5 else colour
    gains = [[each / SHAPE_GREY] for each in colour]
    if photo is not None and min(photo.shape[:2]) > max(height, width) and rng.random() < 0.5:
        x, y = rng.randrange(photo.shape[1] - width), rng.randrange(photo.shape[0] - height)
        patch = photo[y : y + height, x : x + width]
        warped.on_black = cv2.multiply(warped.on_black, patch, scale=1 / 255)
        if rng.random() < 0.5:
            gains = [[255 / SHAPE_GREY]] * 3
        else:  # the patch's pattern alone
            level = max(20, sum(cv2.mean(patch)) / 3)
            t, gains = t._replace(log_saturation=-2), [[gain * 255 / level] for (gain,) in gains]
    warped.on_black = cv2.transform(warped.on_black, gains * colour_matrix(t))
