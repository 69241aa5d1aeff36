"""How a pixel differs from the empty backdrop behind it, and what that suggests by itself."""

from dataclasses import dataclass

import cv2
import numpy as np

# Brightness, red against green, and yellow against blue.
OPPONENT = np.array([[1, 1, 1], [1.22, -1.22, 0], [0.71, 0.71, -1.42]], np.float32) / 3
TINT_GAIN = 1.7  # the root of 3, which makes a step along those axes as long as it is in RGB
BLOTCH = 0.045  # of the object's tint, that a video codec smears over the backdrop around it


@dataclass(frozen=True)
class Difference:
    """A picture against its plate, in 8-bit levels. Shadow changes `light` and leaves the tints."""

    light: np.ndarray
    tint_a: np.ndarray
    tint_b: np.ndarray
    level: np.ndarray  # the plate's own brightness
    saturation: np.ndarray  # the plate's: 0 for white and black, about 0.5 for a green screen
    chroma: np.ndarray  # that the plate would have at this brightness

    @classmethod
    def between(cls, picture: np.ndarray, plate: np.ndarray) -> "Difference":
        y, a, b = cv2.split(cv2.transform(picture, OPPONENT))
        level, plate_a, plate_b = cv2.split(cv2.transform(plate, OPPONENT))
        # A backdrop's colour follows its light, but loosely: folds deepen it, and cameras wash it
        # out as it gets brighter. A nearly black plate has no hue to speak of.
        lit = np.maximum(y + 2, 0) / (level + 2)
        sure = np.clip(level / 25 - 0.8, 0, 1)
        chroma, root = cv2.magnitude(plate_a, plate_b), cv2.sqrt(lit)
        gain = (a * plate_a + b * plate_b) / (chroma * chroma + 1)
        gain = np.clip(gain, np.minimum(lit, root), np.maximum(lit, cv2.sqrt(root)))
        gain, chroma = 1 + (gain - 1) * sure, chroma * sure
        tint_a, tint_b = TINT_GAIN * (a - plate_a * gain), TINT_GAIN * (b - plate_b * gain)
        return cls(
            y - level, tint_a, tint_b, level, chroma / (level + 4), TINT_GAIN * chroma * gain
        )

    @property
    def strength(self) -> np.ndarray:
        """The whole difference, in levels."""
        return cv2.magnitude(self.light * TINT_GAIN, cv2.magnitude(self.tint_a, self.tint_b))

    def at(self, where: np.ndarray) -> np.ndarray:
        """(N, 3) points for the mixtures."""
        return np.stack([self.light[where], self.tint_a[where], self.tint_b[where]], 1)


def first_guess(seen: Difference, light_noise: float, tint_noise: float) -> np.ndarray:
    """Log-odds of foreground before anything is learned: from what shadows can and cannot do.

    A grey pixel on white may be either, so it leans only slightly, and the edges decide.
    """
    glare = np.clip(24 - 0.3 * seen.level, 0, 16)  # black cloth shows any light that falls on it
    change = np.maximum(-seen.light, seen.light - glare).clip(0)
    tint = cv2.magnitude(seen.tint_a, seen.tint_b)
    noise = 2.5 * tint_noise + BLOTCH * cv2.dilate(tint, np.ones((21, 21), np.uint8))
    allowed = noise + 0.07 * change + 0.25 * seen.chroma + 0.4 * glare
    tinted = np.clip(3 * (tint / allowed - 1), 0, 4)
    changed = np.clip(change / (3 * light_noise + 0.015 * seen.level) - 0.6, 0, 1)
    brighter = np.clip((seen.light - glare - 10 - 3 * light_noise) / 15, 0, 3)
    dimmed = -seen.light / np.maximum(seen.level, 20)  # pure black cannot get darker
    darker = np.clip((dimmed - 0.65) * 8, 0, 1)
    neutral = np.clip(1 - seen.saturation * 5, 0, 1)
    too_dark = np.clip((dimmed - 0.4) * 5, 0, 1)
    return (
        tinted + neutral * (brighter + darker) + 1.12 * np.maximum(neutral * changed, too_dark) - 1
    )
