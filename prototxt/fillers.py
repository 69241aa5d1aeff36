"""Caffe's weight fillers."""

import math

import numpy as np

from gddne.prototxt.layers import Param
from gddne.prototxt.net import Net

Weights = dict[str, list[np.ndarray]]  # each learnable layer's blobs, in Caffe's layouts


def fill(param: Param, rng: np.random.Generator) -> np.ndarray:
    filler, shape, count = param.filler, param.shape, math.prod(param.shape)
    fan_in, fan_out = count / shape[0], count / shape[1] if len(shape) > 1 else count
    fan = (fan_in, fan_out, (fan_in + fan_out) / 2)[filler.variance_norm]
    match filler.type:
        case "gaussian":
            return rng.standard_normal(shape, np.float32) * filler.std + filler.mean
        case "msra":
            return rng.standard_normal(shape, np.float32) * math.sqrt(2 / fan)
        case "uniform":
            return rng.random(shape, np.float32) * (filler.max - filler.min) + filler.min
        case "xavier":
            return (rng.random(shape, np.float32) * 2 - 1) * math.sqrt(3 / fan)
    return np.full(shape, filler.value, np.float32)


def initial_weights(net: Net, seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    return {layer.name: [fill(param, rng) for param in layer.params] for layer in net.learnable}
