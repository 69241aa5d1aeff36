"""Telling a product that is partly hidden from another thing that resembles it.

Neither matches the product's views well. But the product shows whole in other frames, so among the
boxes that are most like it, some do. The other thing's neighbours are that thing again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gddne.repro.detect.sighting import Match
from gddne.repro.detect.verifier import KNOWN, mean_of_largest
from gddne.repro.detect.views import chroma

NEIGHBOURS, SUPPORTERS = 6, 3  # of a claim's nearest neighbours, the best few count
BEST_CLAIMS = 5  # that show how well a class can match, and in what colour
# How far light may differ from place to place: sigmas of the logarithm of its gain.
LIGHTNESS_SIGMA, CHROMA_SIGMA = 0.8, 0.4
TINY = 1e-6  # so that a class with no views to match has full support


class Claim(NamedTuple):
    """That a box shows a class."""

    frame: int  # or KNOWN
    category: int
    vector: np.ndarray  # of unit length
    score: float
    match: Match


class Support:
    def __init__(self, claims: Sequence[Claim], classes: int) -> None:
        """The user's own labels are among the `claims`, and match as well as any."""
        self._frames = np.array([each.frame for each in claims], int)
        self._categories = np.array([each.category for each in claims], int)
        self._vectors = np.array([each.vector for each in claims])
        self._light = np.zeros((classes, 3))
        ranked = sorted(claims, key=lambda each: -each.score * each.match.likeness)
        for category in np.unique(self._categories):
            surest = [each for each in ranked if each.category == category][:BEST_CLAIMS]
            self._light[category] = np.median([each.match.log_gains for each in surest], 0)
        self._fits = np.array(list(map(self._fit, claims)))
        known, best_fits = self._frames == KNOWN, np.zeros(classes)
        np.maximum.at(best_fits, self._categories, self._fits)
        self._fits[known] = best_fits[self._categories[known]]
        backed = np.array(list(map(self._backed, claims)))
        by_class = (backed[None, self._categories == category] for category in range(classes))
        self._best = [mean_of_largest(own, BEST_CLAIMS)[0] for own in by_class]

    def of(self, claim: Claim) -> float:
        """From 0 to 1, which the best claims of each class get."""
        return min(1, (self._backed(claim) + TINY) / (self._best[claim.category] + TINY))

    def colour_fit(self, claim: Claim) -> float:
        """From 0 to 1: how well the place's light explains its colour."""
        gains = claim.match.log_gains - self._light[claim.category]
        distance = np.hypot(gains.mean() / LIGHTNESS_SIGMA, chroma(gains) / CHROMA_SIGMA)
        return float(np.exp(-(distance**2) / 2))

    def _fit(self, claim: Claim) -> float:
        return claim.match.likeness * self.colour_fit(claim)

    def _backed(self, claim: Claim) -> float:
        own, others = self._fit(claim), np.flatnonzero(self._frames != claim.frame)
        cosines = self._vectors.reshape(-1, len(claim.vector)) @ claim.vector
        near = others[np.argsort(-cosines[others])[:NEIGHBOURS]]
        fits = np.append(self._fits[near] * (self._categories[near] == claim.category), own)
        return max(own, float(mean_of_largest(fits[None], SUPPORTERS)[0]))
