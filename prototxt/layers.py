"""What each supported Caffe layer type means: its settings, its blobs' shapes and its weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Shape = tuple[int, ...]
Pair = tuple[int, int]


class UnsupportedError(Exception):
    """Why a layer cannot be run exactly as Caffe would run it."""


@dataclass(frozen=True)
class Param:
    """One learnable blob."""

    shape: Shape
    filler: Any  # FillerParameter
    lr_mult: float
    decay_mult: float


@dataclass(frozen=True)
class Layer:
    name: str
    type: str
    bottoms: tuple[str, ...]
    top: str
    shape: Shape  # of one sample of the top
    params: tuple[Param, ...] = ()
    kernel: Pair = (1, 1)
    stride: Pair = (1, 1)
    pad: Pair = (0, 0)
    axis: int = 1
    negative_slope: float = 0.0
    loss_weight: float = 0.0


def require(condition: object, why: str) -> None:
    if not condition:
        raise UnsupportedError(why)


def _defaults_only(settings: Any, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(value == getattr(type(settings)(), name), f"{name}: {value} is not supported")


def _params(message: Any, settings: Any, weight: Shape) -> tuple[Param, ...]:
    require(settings.num_output > 0, "it has no num_output")
    blobs = [(weight, settings.weight_filler), ((settings.num_output,), settings.bias_filler)]
    blobs = blobs[: 1 + settings.bias_term]
    require(len(message.param) <= len(blobs), "it has more `param` blocks than blobs")
    for _, filler in blobs:
        known = filler.type in ("constant", "uniform", "gaussian", "xavier", "msra")
        require(known, f'the filler "{filler.type}" is not supported')
    mults = [(spec.lr_mult, spec.decay_mult) for spec in message.param] + [(1.0, 1.0)] * 2
    return tuple(Param(*blob, *mult) for blob, mult in zip(blobs, mults))


def _inner_product(message: Any, bottom: Shape) -> dict[str, Any]:
    settings = message.inner_product_param
    _defaults_only(settings, "axis", "transpose")
    weight = (settings.num_output, math.prod(bottom))
    return {"shape": weight[:1], "params": _params(message, settings, weight)}


def _pair(settings: Any, name: str, stem: str, default: int) -> Pair:
    """A setting that is given once, once for each axis, or as `stem_h` and `stem_w`."""
    values = list(getattr(settings, name))
    if settings.HasField(f"{stem}_h") or settings.HasField(f"{stem}_w"):
        require(not values, f"it has both {name} and {stem}_h or {stem}_w")
        values = [getattr(settings, f"{stem}_h"), getattr(settings, f"{stem}_w")]
    require(len(values) <= 2, f"{name} has more than two values")
    return (values[0], values[-1]) if values else (default, default)


def _convolution(message: Any, bottom: Shape) -> dict[str, Any]:
    settings = message.convolution_param
    _defaults_only(settings, "group", "axis")
    require(set(settings.dilation) <= {1}, "dilation is not supported")
    require(len(bottom) == 3, "its bottom is not a batch of images")
    kernel = _pair(settings, "kernel_size", "kernel", 0)
    stride, pad = _pair(settings, "stride", "stride", 1), _pair(settings, "pad", "pad", 0)
    require(min(*kernel, *stride) > 0, "kernel_size and stride must be positive")
    axes = list(zip(bottom[1:], kernel, stride, pad))
    if message.type == "Deconvolution":
        weight = (bottom[0], settings.num_output, *kernel)
        sides = [(side - 1) * s + k - 2 * p for side, k, s, p in axes]
    else:
        weight = (settings.num_output, bottom[0], *kernel)
        sides = [(side + 2 * p - k) // s + 1 for side, k, s, p in axes]
    require(min(sides) > 0, "its output would be empty")
    params = _params(message, settings, weight)
    shape = (settings.num_output, *sides)
    return {"shape": shape, "params": params, "kernel": kernel, "stride": stride, "pad": pad}


def _relu(message: Any, bottom: Shape) -> dict[str, Any]:
    return {"shape": bottom, "negative_slope": message.relu_param.negative_slope}


def _concat(message: Any, *bottoms: Shape) -> dict[str, Any]:
    axis, first = message.concat_param.axis, bottoms[0]
    axis += (axis < 0) * (len(first) + 1)
    require(0 < axis <= len(first), f"axis: {message.concat_param.axis} is not supported")
    others = {(len(shape), *shape[: axis - 1], *shape[axis:]) for shape in bottoms}
    require(len(others) == 1, f"its bottoms' shapes {bottoms} do not fit together")
    joined = sum(shape[axis - 1] for shape in bottoms)
    return {"shape": (*first[: axis - 1], joined, *first[axis:]), "axis": axis}


def _reshape(message: Any, bottom: Shape) -> dict[str, Any]:
    """The batch dimension has been made 0, "copy", by the time that this runs."""
    settings, whole = message.reshape_param, (0, *bottom)
    start = settings.axis + (settings.axis < 0) * (len(whole) + 1)
    end = len(whole) if settings.num_axes == -1 else start + settings.num_axes
    require(0 <= start <= end <= len(whole), "axis or num_axes is out of range")
    dims = [*whole[:start], *settings.shape.dim, *whole[end:]]
    require(len(dims) > 1 and dims[0] in (0, -1), "it must keep the batch dimension")
    require(min(dims) >= -1 and dims.count(-1) <= 1, "only one dim may be negative, as -1")
    require(0 not in dims[len(whole) :], "a dim of 0 has no dimension to copy")
    dims = [dim or whole[index] for index, dim in enumerate(dims)][1:]
    inferred = math.prod(bottom) // abs(math.prod(dims))
    shape = tuple(inferred if dim == -1 else dim for dim in dims)
    require(math.prod(shape) == math.prod(bottom), f"{bottom} cannot be reshaped to {shape}")
    return {"shape": shape}


def _euclidean_loss(message: Any, first: Shape, second: Shape) -> dict[str, Any]:
    require(math.prod(first) == math.prod(second), f"it compares {first} with {second}")
    return {"shape": (), "loss_weight": message.loss_weight[0] if message.loss_weight else 1.0}


# type: (how to read it, how many bottoms it takes; None for any number)
COMPUTING: dict[str, tuple[Callable[..., dict[str, Any]], int | None]] = {
    "InnerProduct": (_inner_product, 1),
    "Convolution": (_convolution, 1),
    "Deconvolution": (_convolution, 1),
    "ReLU": (_relu, 1),
    "Concat": (_concat, None),
    "Reshape": (_reshape, 1),
    "EuclideanLoss": (_euclidean_loss, 2),
}
DATA = ("Input", "HDF5Data")


def read_layer(message: Any, shapes: dict[str, Shape]) -> Layer:
    """Describe one computing layer, given the shapes of the blobs so far."""
    read, bottoms = COMPUTING[message.type]
    count = len(message.bottom)
    require(count > 0 and bottoms in (None, count), f"it cannot take {count} bottoms")
    require(len(message.top) == 1, "it must have one top")
    require(
        message.type == "EuclideanLoss" or not any(message.loss_weight),
        "loss_weight is supported on EuclideanLoss only",
    )
    for bottom in message.bottom:
        require(bottom in shapes, f'no earlier layer makes its bottom "{bottom}"')
    details = read(message, *(shapes[bottom] for bottom in message.bottom))
    return Layer(message.name, message.type, tuple(message.bottom), message.top[0], **details)
