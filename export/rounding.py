"""Rounding a layer's weights to small integers so that its output changes least."""

from dataclasses import dataclass

import numpy as np

# Without VNNI, x86 adds two u8 x s8 products in 16 bits. 2 x 255 x 64 fits; 8-bit weights do not.
WEIGHT_LIMIT = 64
UNITS = 2.0 ** np.concatenate([np.arange(0, 0.8, 0.05), -np.arange(0.33, 3, 0.33)])
BLOCK, BORDER_SHARE = 32, 0.2


@dataclass(frozen=True)
class Levels:
    """How each channel of a blob is stored as bytes, and what the float net put there."""

    step: np.ndarray  # (C,) the value of one count
    mean: np.ndarray  # (C,) in counts
    covariance: np.ndarray  # (C, C) in counts


def _nearest(weight: np.ndarray) -> np.ndarray:
    return weight.round().clip(-WEIGHT_LIMIT, WEIGHT_LIMIT)


def weight_unit(weight: np.ndarray, source: Levels) -> np.ndarray:
    """For each output, the value of one count that loses least, among UNITS times the obvious one.

    A coarser one may hit a few large weights exactly. A finer one clips a large weight on an input
    that hardly varies, and leaves the rest of it to the bias.
    """
    widest = np.abs(weight).max((1, 2, 3)) / WEIGHT_LIMIT + 1e-20
    if weight.shape[2:] == (1, 1):
        return widest
    units, errors = widest * UNITS[:, None].astype(np.float32), []
    variance = np.repeat(source.covariance.diagonal(), weight[0, 0].size).astype(np.float32)
    flat = weight.reshape(len(weight), -1)
    for unit in units[..., None]:
        errors.append(np.square(flat - unit * _nearest(flat / unit)) @ variance)
    return units[np.argmin(errors, 0), np.arange(len(weight))]


def rounded(weight: np.ndarray, source: Levels) -> np.ndarray:
    """(outputs, inputs, k, k) in counts, as whole numbers.

    Inputs are rounded one after another, and each one's error is passed on to those that vary with
    it: the rule of Frantar et al.'s GPTQ, with each tap on its own.
    """
    if weight.shape[2:] == (1, 1):  # FC5, which is large, and whose inputs seldom vary together
        return _nearest(weight)
    # The bias can undo an error in the mean, but not at the border, where a tap sees the padding.
    noisy = source.covariance + BORDER_SHARE * np.outer(source.mean, source.mean)
    noisy += np.eye(len(noisy))  # the inputs are rounded too
    passing = np.linalg.cholesky(np.linalg.inv(noisy)).T
    passing = (passing / passing.diagonal()[:, None]).astype(np.float32)
    rows = weight.swapaxes(0, 1).reshape(len(noisy), -1).copy()
    for start in range(0, len(rows), BLOCK):
        end, errors = start + BLOCK, []
        for index in range(start, min(end, len(rows))):
            errors.append(rows[index] - _nearest(rows[index]))
            rows[index:end] -= passing[index, index:end, None] * errors[-1]
        rows[end:] -= passing[start:end, end:].T @ np.array(errors)
    return _nearest(rows).reshape(weight.swapaxes(0, 1).shape).swapaxes(0, 1)
