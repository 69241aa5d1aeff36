"""How a pixel differs from the empty backdrop behind it, and what that suggests by itself."""

from dataclasses import dataclass

import cv2
import numpy as np

# Brightness, red against green, and yellow against blue.
OPPONENT = np.array([[1, 1, 1], [1.22, -1.22, 0], [0.71, 0.71, -1.42]], np.float32) / 3
TINT_GAIN = 1.7  # the root of 3, which makes a step along those axes as long as it is in RGB
BLOTCH = 0.045  # of the object's tint, that a video codec smears over the backdrop around it
BLOTCH_PIXELS = 10
LIKELY = 0.5  # heuristic log-odds that only a tint or a change that no shadow makes can reach
LIGHT_SIGMAS, TINT_SIGMAS = 3, 2.5  # times the backdrop's noise, for a change to count
# Black cloth shows any light that falls on it: so many levels, less so many for each of its own.
GLARE_ON_BLACK, GLARE_FALL, MOST_GLARE = 24, 0.3, 16
LIGHT_DRIFT = 0.015  # share of the plate's level that counts as noise too
LEAST_BRIGHTER, BRIGHTER_PER_ODDS = 10, 15  # levels
DARK_PLATE = 20  # level below which a plate has no hue, and cannot get much darker
# The tint that a shadow may have, for each level of its depth, the plate's chroma and the glare.
TINT_BY_CHANGE, TINT_BY_CHROMA, TINT_BY_GLARE = 0.07, 0.25, 0.4
DARK_SHADOW, DARKEST_SHADOW = 0.4, 0.65  # shares of the light that a shadow takes
CHANGE_ODDS = 1.12  # lifts a changed grey pixel from log-odds of -1 to just over 0


@dataclass(frozen=True)
class Difference:
    """A picture less its clean plate, in levels. Shadow changes `light` and leaves the tints."""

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
        sure = np.clip(level / 25 - 0.8, 0, 1)  # from 0 at level 20 to 1 at level 45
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


def heuristic_log_odds(diff: Difference, light_noise: float, tint_noise: float) -> np.ndarray:
    """Log-odds of foreground before anything is learned: from what shadows can and cannot do.

    A grey pixel on white may be either, so it leans only slightly, and the edges decide.
    """
    glare = np.clip(GLARE_ON_BLACK - GLARE_FALL * diff.level, 0, MOST_GLARE)
    change = np.maximum(-diff.light, diff.light - glare).clip(0)
    tint = cv2.magnitude(diff.tint_a, diff.tint_b)
    noise = TINT_SIGMAS * tint_noise + BLOTCH * cv2.dilate(tint, None, iterations=BLOTCH_PIXELS)
    allowed = noise + TINT_BY_CHANGE * change + TINT_BY_CHROMA * diff.chroma + TINT_BY_GLARE * glare
    # Each of these ramps up from 0, where a shadow or noise explains the pixel, to its most.
    tinted = np.clip(3 * (tint / allowed - 1), 0, 4)
    changed = np.clip(change / (LIGHT_SIGMAS * light_noise + LIGHT_DRIFT * diff.level) - 0.6, 0, 1)
    excess = diff.light - glare - LEAST_BRIGHTER - LIGHT_SIGMAS * light_noise
    brighter = np.clip(excess / BRIGHTER_PER_ODDS, 0, 3)
    dimmed = -diff.light / np.maximum(diff.level, DARK_PLATE)
    darker = np.clip((dimmed - DARKEST_SHADOW) * 8, 0, 1)
    neutral = np.clip(1 - diff.saturation * 5, 0, 1)
    too_dark = np.clip((dimmed - DARK_SHADOW) * 5, 0, 1)
    leaning = CHANGE_ODDS * np.maximum(neutral * changed, too_dark)
    return tinted + neutral * (brighter + darker) + leaning - 1
