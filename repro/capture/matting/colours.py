"""The slides' model: a pixel is foreground, background or shadow, each a Gaussian mixture.

A pixel is described by how it differs from the empty backdrop behind it, so one set of mixtures
serves a whole capture under uneven light.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import logsumexp

OPPONENT = np.array([[1, 1, 1], [1.22, -1.22, 0], [0.71, 0.71, -1.42]], np.float32) / 3
CELLS = 56  # along each axis of the look-up table
KNEE = 3.0  # levels; the table's cells are even up to here, and grow beyond
_STEP = 2 * np.arcsinh(320 / KNEE) / (CELLS - 1)
_CELL_OF = (np.arcsinh(np.arange(-319.75, 320, 0.5) / KNEE) / _STEP + CELLS / 2).astype(np.int32)
MOST_SAMPLES = 6000
BLOTCH = 0.045  # of the object's tint, that a video codec smears over the backdrop around it
STRAY = 1e-8  # density left for colours that a class has never shown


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
        tint_a, tint_b = 1.7 * (a - plate_a * gain), 1.7 * (b - plate_b * gain)
        return cls(y - level, tint_a, tint_b, level, chroma / (level + 4), 1.7 * chroma * gain)

    def shadow_like(self, tint_noise: float) -> np.ndarray:
        """Darker, and no more tinted than light that bounces off the object can make it."""
        allowed = 2.5 * tint_noise - 0.12 * self.light
        return (self.light < 0) & (cv2.magnitude(self.tint_a, self.tint_b) < allowed)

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


@dataclass(frozen=True)
class ColourModel:
    """log P(foreground) - log P(background or shadow), tabulated over `Difference`s."""

    table: np.ndarray

    @classmethod
    def fit(
        cls, foreground: np.ndarray, background: np.ndarray, shadow: np.ndarray
    ) -> "ColourModel":
        axis = KNEE * np.sinh((np.arange(CELLS) - (CELLS - 1) / 2) * _STEP)
        cells = _quadratic(
            np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3)
        )
        blotch = BLOTCH * np.median(np.hypot(*foreground.T[1:])) if len(foreground) else 0.0
        fg = _density(foreground, 10, cells, 0)
        bg, sh = _density(background, 4, cells, blotch), _density(shadow, 5, cells, blotch)
        return cls(np.log((fg + STRAY) / (0.6 * bg + 0.4 * sh + STRAY / 20)).astype(np.float32))

    def log_odds(self, seen: Difference) -> np.ndarray:
        a, b, c = (
            _CELL_OF.take((plane * 2 + len(_CELL_OF) / 2).astype(np.intp), mode="clip")
            for plane in (seen.light, seen.tint_a, seen.tint_b)
        )
        return self.table.take((a * CELLS + b) * CELLS + c)


def _quadratic(points: np.ndarray) -> np.ndarray:
    """(N, 13): the terms in which a Gaussian's log density is linear."""
    products = (points[:, :, None] * points[:, None, :]).reshape(-1, 9)
    return np.column_stack([products, points, np.ones(len(points))])


def _density(points: np.ndarray, components: int, cells: np.ndarray, spread: float) -> np.ndarray:
    """Fit a mixture to `points` by expectation-maximisation, and evaluate it at `cells`.

    Half of every component is widened by `spread` levels, which gives it tails.
    """
    if len(points) < 20 * components:
        return np.zeros(len(cells))
    points = points[np.random.default_rng(0).permutation(len(points))[:MOST_SAMPLES]].astype(float)
    terms = _quadratic(points)
    group = np.zeros(len(points), int)
    for new in range(1, components):  # start by halving the widest group along its widest axis
        scatter = np.array([points[group == k].var(0) * (group == k).sum() for k in range(new)])
        widest, axis = np.unravel_index(scatter.argmax(), scatter.shape)
        members = np.flatnonzero(group == widest)
        group[members[points[members, axis].argsort()[len(members) // 2 :]]] = new
    share = np.eye(components)[group]
    for _ in range(10):
        moments = share.T @ terms
        mass = moments[:, 12:] + 1e-9
        mean = moments[:, 9:12] / mass
        covariance = (moments[:, :9] / mass).reshape(-1, 3, 3) - mean[:, :, None] * mean[:, None]
        covariance += np.eye(3) * (0.5 + (0.08 * mean[:, None]) ** 2)  # no finer than the table
        logs = terms @ _coefficients(mass[:, 0] / len(points), mean, covariance).T
        share = np.exp(logs - logsumexp(logs, 1, keepdims=True))
    widths = {0.0, spread}
    weight = mass[:, 0] / len(points) / len(widths)
    parts = np.vstack([_coefficients(weight, mean, covariance + np.eye(3) * w**2) for w in widths])
    return np.exp(np.maximum(cells @ parts.T, -60).astype(np.float32)).sum(1)


def _coefficients(weight: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(K, 13): each weighted Gaussian's log density, in the terms of `_quadratic`."""
    precision = np.linalg.inv(covariance)
    pull = (precision @ mean[:, :, None])[..., 0]
    constant = (pull * mean).sum(1) + np.linalg.slogdet(2 * np.pi * covariance)[1]
    return np.column_stack([-precision.reshape(-1, 9) / 2, pull, np.log(weight) - constant / 2])
