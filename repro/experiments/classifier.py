"""The slides' classifier: GentleBoost on the C1 features of Serre, Wolf and Poggio."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse

PATCH = 32
# The first four bands, all that fit a patch: two sizes of S1 filter, and the side of C1's pool.
BANDS = (((7, 9), 8), ((11, 13), 10), ((15, 17), 12), ((19, 21), 14))
ROUNDS, BINS = 150, 32


@cache
def gabors(size: int) -> torch.Tensor:
    """(4, 1, size, size): at 0, 45, 90 and 135 degrees, each with zero mean and unit length."""
    sigma = 0.0036 * size**2 + 0.35 * size + 0.18
    y, x = np.mgrid[:size, :size] - size // 2
    angles = np.arange(4)[:, None, None] * np.pi / 4
    across, along = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    waves = np.exp(-(across**2 + (0.3 * along) ** 2) / (2 * sigma**2))
    waves *= np.cos(2 * np.pi * across * 0.8 / sigma)
    waves -= waves.mean((1, 2), keepdims=True)
    waves /= np.linalg.norm(waves, axis=(1, 2), keepdims=True)
    return torch.tensor(waves[:, None], dtype=torch.float32)


def c1_features(patches: np.ndarray) -> np.ndarray:
    """Of uint8 grey (N, PATCH, PATCH): S1's normalised responses, maximised over size and place."""

    def s1(grey: torch.Tensor, size: int) -> torch.Tensor:
        padded = F.pad(grey, [size // 2] * 4, "replicate")
        energy = F.avg_pool2d(F.avg_pool2d(padded.square(), (size, 1), 1), (1, size), 1)
        return F.conv2d(padded, gabors(size)).abs() / (size * energy.sqrt() + 1)

    def c1(grey: torch.Tensor) -> torch.Tensor:
        bands = [
            F.max_pool2d(torch.maximum(*(s1(grey, size) for size in sizes)), pool, pool // 2)
            for sizes, pool in BANDS
        ]
        return torch.cat([band.flatten(1) for band in bands], 1)

    return torch.cat(
        [c1(some[:, None].float()) for some in torch.tensor(patches).split(256)]
    ).numpy()


@dataclass(frozen=True)
class Boosted:
    """A sum of stumps, each `above` where its feature exceeds its threshold, and else `below`."""

    feature: np.ndarray
    threshold: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def score(self, features: np.ndarray) -> np.ndarray:
        return np.where(features[:, self.feature] > self.threshold, self.above, self.below).sum(1)

    def accuracy(self, positives: np.ndarray, negatives: np.ndarray) -> float:
        return float((self.score(positives) > 0).mean() + (self.score(negatives) <= 0).mean()) / 2


def gentle_boost(positives: np.ndarray, negatives: np.ndarray, rounds: int = ROUNDS) -> Boosted:
    """Friedman, Hastie and Tibshirani, 2000: each round fits a stump by weighted least squares."""
    features = np.concatenate([positives, negatives])
    y = np.repeat([1.0, -1.0], [len(positives), len(negatives)])
    count, width = features.shape
    edges = np.quantile(features, np.arange(1, BINS) / BINS, axis=0).T.astype(features.dtype)
    bins = np.stack([np.searchsorted(e, column) for e, column in zip(edges, features.T)], 1)
    members = sparse.csc_array(
        (
            np.ones(bins.size),
            (bins + BINS * np.arange(width)).ravel(),
            np.arange(count + 1) * width,
        ),
        shape=(width * BINS, count),
    )
    weights, stumps = np.full(count, 1 / count), []
    for _ in range(rounds):
        sums = (members @ np.stack([weights, weights * y], 1)).reshape(width, BINS, 2).cumsum(1)
        low, high = sums[:, :-1], sums[:, -1:] - sums[:, :-1]
        below, above = (side[..., 1] / (side[..., 0] + 1e-12) for side in (low, high))
        gain = below * low[..., 1] + above * high[..., 1]
        best = np.unravel_index(gain.argmax(), gain.shape)
        stumps.append((best[0], edges[best], below[best], above[best]))
        weights *= np.exp(-y * np.where(bins[:, best[0]] > best[1], above[best], below[best]))
        weights /= weights.sum()
    return Boosted(*map(np.array, zip(*stumps)))
