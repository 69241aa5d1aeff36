"""A second opinion on the probe's boxes, from how much each resembles known examples of a class.

The probe learns only what tells the classes from its backgrounds, so a bowl that it never saw may
pass for a can. But that bowl is not close to any view of the can, or to the surest real cans.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DIMENSIONS = 200  # principal components that are kept
# With few classes, the mean of their boxes is much like each of them, and centring would remove
# what marks a class. So a mean takes in arbitrary things too, which count as this many classes.
ARBITRARY_CLASSES = 2
NEAREST_SYNTHETIC, NEAREST_REAL, EXEMPLARS = 5, 3, 10
REFINEMENTS = 2
# The least real likeness, as a share of the synthetic one: a product may show in a single frame.
LEAST_REAL_LIKENESS = 0.5
KNOWN = -1  # in place of a frame's number, for the user's own labels


class Described(NamedTuple):
    """The descriptors of some boxes, and for each its class's number or its frame's."""

    descriptors: np.ndarray
    numbers: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Described]) -> Described:
        return cls(*map(np.concatenate, zip(*parts)))


class Verifier:
    def __init__(
        self,
        synthetic: Described,
        known: Described,
        real: Described,
        anything: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        """`synthetic` and `known` boxes go by class. `real` ones go by frame, with probe scores.

        `anything` has the descriptors of arbitrary things in the frames.
        """
        usual, share = anything.mean(0), scores.shape[1] / (scores.shape[1] + ARBITRARY_CLASSES)
        # Each kind is centred by itself, which removes what makes a picture look synthetic.
        mean, self._real_mean = (
            usual + share * (each - usual).sum(0) / max(1, len(each))
            for each in (synthetic.descriptors, real.descriptors)
        )
        centred = np.vstack(
            [synthetic.descriptors - mean, real.descriptors - self._real_mean, anything - usual]
        )
        variances, axes = np.linalg.eigh(centred.T.astype(float) @ centred)
        # Half-way to whitening, so that the few large components do not drown the rest.
        self._axes = axes[:, -DIMENSIONS:] / (variances[-DIMENSIONS:].clip(0) + 1e-3) ** 0.25
        templates = self._unit(synthetic.descriptors - mean)
        classes = range(scores.shape[1])
        self._templates = [templates[synthetic.numbers == category] for category in classes]

        vectors = self.vectors(real.descriptors)
        own = self.vectors(known.descriptors)
        self.first_opinion = opinion = scores * np.sqrt(self._synthetic_likeness(vectors))
        for _ in range(REFINEMENTS):
            self._exemplars = []
            for category, surest in zip(classes, np.argsort(-opinion, 0)[:EXEMPLARS].T):
                given = own[known.numbers == category]
                parts = (vectors[surest], real.numbers[surest]), (given, np.full(len(given), KNOWN))
                self._exemplars.append(Described.joined([Described(*part) for part in parts]))
            opinion = self.scores(real, scores)

    def vectors(self, descriptors: np.ndarray) -> np.ndarray:
        """Of real boxes, in the space where they are compared."""
        return self._unit(descriptors - self._real_mean)

    def _unit(self, centred: np.ndarray) -> np.ndarray:
        projected = centred @ self._axes
        return projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-9)

    def _synthetic_likeness(self, vectors: np.ndarray) -> np.ndarray:
        return np.stack(
            [mean_of_largest(vectors @ t.T, NEAREST_SYNTHETIC) for t in self._templates], 1
        )

    def scores(self, real: Described, scores: np.ndarray) -> np.ndarray:
        """The geometric mean of the probe's scores and of the two likenesses' geometric mean."""
        vectors = self.vectors(real.descriptors)
        to_synthetic = self._synthetic_likeness(vectors)
        # A box's own frame does not count, or it would vouch for itself.
        cosines = (vectors @ e.T * (real.numbers[:, None] != at) for e, at in self._exemplars)
        to_real = np.stack([mean_of_largest(each, NEAREST_REAL) for each in cosines], 1)
        to_real = np.maximum(to_real, LEAST_REAL_LIKENESS * to_synthetic)
        return (scores**2 * to_synthetic * to_real) ** 0.25


def mean_of_largest(rows: np.ndarray, count: int) -> np.ndarray:
    """Of each row's largest few, but at least 0, which a row of none gets too."""
    return (np.sort(rows, 1)[:, -count:].sum(1) / max(1, min(count, rows.shape[1]))).clip(0)
