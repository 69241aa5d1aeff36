"""One thing as it will look in its scene: lit, turned, scaled and edged."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.images import premultiply, unpremultiply
from gddne.runtime.scenes.plan import Thing
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.bank import Sprite
from gddne.runtime.transform import linear_part, recolour

Colour = tuple[float, float, float]
SHAPE_GREY = 200
BRIGHTEST = 265  # the most that an object's mean colour is raised to
_HARD = np.tile(np.arange(256, dtype=np.uint8)[:, None, None], (1, 1, 4))
_HARD[:128, :, 3], _HARD[128:, :, 3] = 0, 255


@dataclass(slots=True)
class Cut:
    thing: Thing
    sprite: Sprite
    on_black: np.ndarray  # premultiplied RGBA
    alpha: np.ndarray
    warp: np.ndarray  # 2 x 3, from the sprite's pixels to these
    x: int = 0  # where it lies in the scene, once placed
    y: int = 0


def lit(thing: Thing, sprite: Sprite, style: Style, rng: random.Random) -> np.ndarray:
    if not (thing.t[6] or thing.t[7]):
        return sprite.on_black
    gain, level = 1.0, max(*sprite.colour, 1)
    if style.exposure:
        # A camera exposes for its scene: a dark object may come out lighter, a white one never
        # so light that its shape is lost.
        gain = 2 ** (2 * style.exposure * max(0, 1 - level / 128) * rng.random())
        gain *= min(1, BRIGHTEST / (level * 2**style.exposure))
    casts = [gain * (1 + style.colour * rng.uniform(-1, 1)) for _ in range(3)]
    return recolour(sprite.on_black, thing.t, casts)


def disguised(
    thing: Thing,
    sprite: Sprite,
    colours: list[Colour],
    photo: np.ndarray | None,
    rng: random.Random,
) -> np.ndarray:
    """A made shape in an object's colour or in any, and sometimes in a patch of the photo.

    These teach a detector that neither a colour nor a pasted edge makes an object.
    """
    on_black, (height, width) = sprite.on_black, sprite.on_black.shape[:2]
    colour = (rng.uniform(20, 255), rng.uniform(20, 255), rng.uniform(20, 255))
    colour, grey = rng.choice(colours) if colours and rng.random() < 0.6 else colour, SHAPE_GREY
    if photo is not None and min(photo.shape[:2]) > max(height, width) and rng.random() < 0.5:
        x, y = rng.randrange(photo.shape[1] - width), rng.randrange(photo.shape[0] - height)
        patch = cv2.cvtColor(photo[y : y + height, x : x + width], cv2.COLOR_RGB2RGBA)
        on_black = cv2.multiply(on_black, patch, scale=1 / 255)
        if rng.random() < 0.5:
            return recolour(on_black, thing.t, [255 / SHAPE_GREY] * 3)
        grey = max(20, sum(cv2.mean(patch)[:3]) / 3 * SHAPE_GREY / 255)
        return recolour(on_black, [*thing.t[:7], -2], [each / grey for each in colour])
    return recolour(on_black, thing.t, [each / grey for each in colour])


def cut(
    thing: Thing, sprite: Sprite, on_black: np.ndarray, style: Style, rng: random.Random
) -> Cut:
    height, width = on_black.shape[:2]
    a, b, c, d = linear_part(thing.t, thing.pixels / sprite.unit)
    if style.mirror and rng.random() < 0.5:
        a, c = -a, -c
    wide, tall = abs(a) * width + abs(b) * height, abs(c) * width + abs(d) * height
    room = 1 + style.truncation / 2
    fit = min(1, (style.size[0] * room - 1) / wide, (style.size[1] * room - 1) / tall)
    a, b, c, d = a * fit, b * fit, c * fit, d * fit
    size = max(3, math.ceil(wide * fit)), max(3, math.ceil(tall * fit))

    def centred(across: float, down: float) -> np.ndarray:
        """The warp of a copy of the sprite that was shrunk by these factors."""
        x, y = (width - across) / 2, (height - down) / 2
        left, top = (size[0] - 1) / 2 - a * x - b * y, (size[1] - 1) / 2 - c * x - d * y
        return np.array([[a * across, b * down, left], [c * across, d * down, top]])

    warp = used = centred(1, 1)
    # Bilinear sampling skips pixels when it shrinks by more than about half.
    while math.hypot(a, c) * width / on_black.shape[1] < 0.55 and min(on_black.shape[:2]) > 3:
        on_black = cv2.resize(on_black, (on_black.shape[1] // 2, on_black.shape[0] // 2))
        used = centred(width / on_black.shape[1], height / on_black.shape[0])
    on_black = cv2.warpAffine(on_black, used, size, flags=cv2.INTER_LINEAR)
    match rng.choice(style.edges):
        case "hard":
            on_black = premultiply(cv2.LUT(unpremultiply(on_black), _HARD))
        case "blurred":
            on_black = cv2.GaussianBlur(on_black, (3, 3), 0)
        case "feathered":
            fade = cv2.blur(cv2.extractChannel(on_black, 3), (3, 3))
            on_black = cv2.multiply(on_black, cv2.merge([fade] * 4), scale=1 / 255)
    return Cut(thing, sprite, on_black, cv2.extractChannel(on_black, 3), warp)
