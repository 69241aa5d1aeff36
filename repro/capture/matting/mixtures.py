"""Sapp, Saxena and Ng's model: foreground, background and shadow are each a Gaussian mixture.

A pixel is described by how it differs from the empty backdrop behind it, so one set of mixtures
serves a whole ring under uneven light. The fit is written out because scikit-learn takes three
times as long to fit and tabulate them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from gddne.repro.capture.matting.difference import BLOTCH, Difference

CELLS = 56  # along each axis of the look-up table
KNEE = 3.0  # levels; the table's cells are even up to here, and grow beyond
_STEP = 2 * np.arcsinh(320 / KNEE) / (CELLS - 1)
_CELL_OF = (np.arcsinh(np.arange(-319.75, 320, 0.5) / KNEE) / _STEP + CELLS / 2).astype(np.int32)
FOREGROUND_COMPONENTS, BACKGROUND_COMPONENTS, SHADOW_COMPONENTS = 10, 4, 5
BACKGROUND_PRIOR, SHADOW_PRIOR = 0.6, 0.4
FEWEST_PER_COMPONENT, MOST_POINTS = 20, 6000  # points
EM_ROUNDS = 10
LEAST_LOG = -60  # of a density, which keeps float32 from underflow
# No Gaussian is finer than the table, whose cells are this share of their distance from 0 wide.
LEAST_VARIANCE, CELL_WIDTH = 0.5, 0.08
UNSEEN_DENSITY = 1e-8  # density left for colours that a class has never shown
UNSEEN_ODDS = 20  # that a colour which none has shown is the object's


@dataclass(frozen=True)
class ColourModel:
    """log P(foreground) - log P(background or shadow), tabulated over `Difference`s."""

    table: np.ndarray

    @classmethod
    def fit(cls, foreground: np.ndarray, background: np.ndarray, shadow: np.ndarray) -> ColourModel:
        axis = KNEE * np.sinh((np.arange(CELLS) - (CELLS - 1) / 2) * _STEP)
        cells = _quadratic(
            np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3)
        )
        blotch = BLOTCH * np.median(np.hypot(*foreground.T[1:])) if len(foreground) else 0.0
        fg = _density(foreground, FOREGROUND_COMPONENTS, cells, 0)
        bare = BACKGROUND_PRIOR * _density(background, BACKGROUND_COMPONENTS, cells, blotch)
        shaded = SHADOW_PRIOR * _density(shadow, SHADOW_COMPONENTS, cells, blotch)
        odds = (fg + UNSEEN_DENSITY) / (bare + shaded + UNSEEN_DENSITY / UNSEEN_ODDS)
        return cls(np.log(odds).astype(np.float32))

    def log_odds(self, diff: Difference) -> np.ndarray:
        a, b, c = (
            _CELL_OF.take((plane * 2 + len(_CELL_OF) / 2).astype(np.intp), mode="clip")
            for plane in (diff.light, diff.tint_a, diff.tint_b)
        )
        return self.table.take((a * CELLS + b) * CELLS + c)


def _quadratic(points: np.ndarray) -> np.ndarray:
    """(N, 13): the terms in which a Gaussian's log density is linear."""
    products = (points[:, :, None] * points[:, None, :]).reshape(-1, 9)
    return np.column_stack([products, points, np.ones(len(points))])


def _density(points: np.ndarray, components: int, cells: np.ndarray, tails: float) -> np.ndarray:
    """Fit a mixture to `points` by expectation-maximisation, and evaluate it at `cells`.

    Half of every component is widened by `tails` levels, so that it reaches further.
    """
    if len(points) < FEWEST_PER_COMPONENT * components:
        return np.zeros(len(cells))
    points = points[np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]].astype(float)
    terms = _quadratic(points)
    group = np.zeros(len(points), int)
    for new in range(1, components):  # start by halving the widest group along its widest axis
        scatter = np.array([points[group == k].var(0) * (group == k).sum() for k in range(new)])
        widest, axis = np.unravel_index(scatter.argmax(), scatter.shape)
        members = np.flatnonzero(group == widest)
        group[members[points[members, axis].argsort()[len(members) // 2 :]]] = new
    share = np.eye(components)[group]
    for _ in range(EM_ROUNDS):
        moments = share.T @ terms  # (K, 13): 9 second moments, 3 first ones, and the mass
        mass = moments[:, 12:] + 1e-9
        mean = moments[:, 9:12] / mass
        covariance = (moments[:, :9] / mass).reshape(-1, 3, 3) - mean[:, :, None] * mean[:, None]
        covariance += np.eye(3) * (LEAST_VARIANCE + (CELL_WIDTH * mean[:, None]) ** 2)
        logs = terms @ _coefficients(mass[:, 0] / len(points), mean, covariance).T
        share = np.exp(logs - logsumexp(logs, 1, keepdims=True))
    widths = {0.0, tails}
    weight = mass[:, 0] / len(points) / len(widths)
    parts = np.vstack([_coefficients(weight, mean, covariance + np.eye(3) * w**2) for w in widths])
    return np.exp(np.maximum(cells @ parts.T, LEAST_LOG).astype(np.float32)).sum(1)


def _coefficients(weight: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(K, 13): each weighted Gaussian's log density, in the terms of `_quadratic`."""
    precision = np.linalg.inv(covariance)
    pull = (precision @ mean[:, :, None])[..., 0]
    constant = (pull * mean).sum(1) + np.linalg.slogdet(2 * np.pi * covariance)[1]
    return np.column_stack([-precision.reshape(-1, 9) / 2, pull, np.log(weight) - constant / 2])
