"""How a pixel differs from the empty backdrop behind it, and what that suggests by itself."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.imaging import ramp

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
DARK_PLATE = 20  # level below which a plate has no hue, and cannot get much darker
# The tint that a shadow may have, for each level of its depth, the plate's chroma and the glare.
TINT_BY_CHANGE, TINT_BY_CHROMA, TINT_BY_GLARE = 0.07, 0.25, 0.4
# The ends of the soft thresholds.
HAS_HUE = DARK_PLATE, 45  # the plate's level
NEUTRAL = 0.2, 0  # the plate's saturation
TINTED = 1, 7 / 3  # a pixel's tint, over what a shadow may have
CHANGED = 0.6, 1.6  # its change of light, over the noise
BRIGHTER = 10, 55  # levels, beyond glare and noise
DARK_FOR_A_SHADOW, DARKER_THAN_SHADOW = (0.4, 0.6), (0.65, 0.775)  # shares of the light lost
TINT_ODDS, BRIGHTER_ODDS, CHANGE_ODDS = 4, 3, 1.12  # log-odds that each adds to a start of -1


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
    def between(cls, picture: np.ndarray, plate: np.ndarray) -> Difference:
        y, a, b = cv2.split(cv2.transform(picture, OPPONENT))
        level, plate_a, plate_b = cv2.split(cv2.transform(plate, OPPONENT))
        # A backdrop's colour follows its light, but loosely: folds deepen it, and cameras wash it
        # out as it gets brighter. A nearly black plate has no hue to speak of.
        lit = np.maximum(y + 2, 0) / (level + 2)
        sure = ramp(level, HAS_HUE)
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
    tinted = TINT_ODDS * ramp(tint / allowed, TINTED)
    changed = ramp(change / (LIGHT_SIGMAS * light_noise + LIGHT_DRIFT * diff.level), CHANGED)
    brighter = BRIGHTER_ODDS * ramp(diff.light - glare - LIGHT_SIGMAS * light_noise, BRIGHTER)
    dimmed = -diff.light / np.maximum(diff.level, DARK_PLATE)
    neutral = ramp(diff.saturation, NEUTRAL)
    leaning = CHANGE_ODDS * np.maximum(neutral * changed, ramp(dimmed, DARK_FOR_A_SHADOW))
    return tinted + neutral * (brighter + ramp(dimmed, DARKER_THAN_SHADOW)) + leaning - 1
