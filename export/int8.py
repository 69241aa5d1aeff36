"""The int8 variant: from FC5 to the pixels, every value stays a byte.

onnxruntime runs ConvTranspose in float even when it is quantised. But a k4 s2 p1 deconvolution is
a 2 x 2 convolution to four times the channels, interleaved and cropped by one pixel.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import onnx
import onnxruntime as ort

from gddne.export.graph import Graph
from gddne.export.rounding import Levels, rounded, weight_unit
from gddne.prototxt.layers import Layer, require
from gddne.prototxt.run import Trained

UP = ((4, 4), (2, 2), (1, 1))
ONE, ZERO = np.array(1, np.float32), np.array(0, np.uint8)


def _decoder(trained: Trained) -> tuple[int, list[Layer], list[Layer]]:
    """Where FC5 stands among the layers, the hidden convolutions after it, and the heads."""
    layers = trained.net.layers
    letters = {"InnerProduct": "F", "ReLU": "r", "Reshape": "s", "Concat": "+"}
    spelled = "".join(letters.get(layer.type, "c") for layer in layers)
    match = re.search(r"F(rs|sr)(cr)*c+$", spelled)
    require(match and "r" in spelled[: match.start()], "its decoder is not a plain chain")
    first = match.start() if match else 0
    heads = [layer for name in trained.net.outputs for layer in layers if layer.top == name]
    chain = [layer for layer in layers[first:] if layer not in heads]
    require(all(b.bottoms == (a.top,) for a, b in pairwise(chain)), "its decoder branches")
    geometry = {(head.type, head.bottoms, head.kernel, head.stride, head.pad) for head in heads}
    require(len(geometry) == 1 and heads[0].bottoms == (chain[-1].top,), "its heads differ")
    for layer in layers[first:]:
        require(not layer.negative_slope, "it has a leaky ReLU")
        plain = layer.type != "Deconvolution" or (layer.kernel, layer.stride, layer.pad) == UP
        require(plain, f"{layer.name} is not a k4 s2 p1 deconvolution")
    return first, [layer for layer in chain[1:] if layer.params], heads


def _calibrate(trained: Trained, feed: dict[str, np.ndarray], layers: list[Layer]) -> list[Levels]:
    """The levels of each of these layers' input."""
    graph, blobs = Graph(replace(trained, texture=None)), [layer.bottoms[0] for layer in layers]
    graph.add_layers(trained.net.layers)
    model = graph.model(trained.card, blobs).SerializeToString()
    session = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    tops, sums, products = ([np.zeros(1)] * len(blobs) for _ in range(3))
    starts = range(0, len(feed["view"]), 8)
    for start in starts:
        batch = {name: feed[name][start : start + 8] for name in graph.inputs}
        for index, values in enumerate(session.run(None, batch)):
            require(values.min() >= 0, "a layer's input can be negative")
            values = values.reshape(*values.shape[:2], -1)
            tops[index] = np.maximum(tops[index], values.max((0, 2)))
            some = values[..., :: (values.shape[2] // 512) | 1].swapaxes(0, 1)
            some = some.reshape(len(some), -1).astype(float)
            sums[index] = sums[index] + some.mean(1)
            products[index] = products[index] + some @ some.T / some.shape[1]
    levels = []
    for layer, top, total, product in zip(layers, tops, sums, products):
        if layer.type == "InnerProduct":  # each unit is seen too rarely to have a range of its own
            top[:] = top.max()
        step = np.maximum(top, 1e-6) / 248  # the rest is for values that calibration did not see
        mean = total / len(starts) / step
        square = product / len(starts) / np.outer(step, step)
        levels.append(Levels(step, mean, square - np.outer(mean, mean)))
    return levels


def _convolve(
    graph: Graph,
    nhwc: str,
    blobs: tuple[np.ndarray, np.ndarray],
    source: Levels,
    out_step: np.ndarray,
    **geometry: tuple[int, ...],
) -> str:
    """A convolution from bytes to bytes. Both blobs' channel steps are folded into the weights.

    Saturating at 0 is the ReLU. onnxruntime convolves in NHWC, so the transposes cancel.
    """
    weight, bias = blobs
    weight = weight * source.step[:, None, None].astype(np.float32)
    unit = np.maximum(weight_unit(weight, source), 1e-7 * out_step)
    unit = np.maximum(unit, np.abs(bias) / 2**29).astype(np.float32)
    weight /= unit[:, None, None, None]
    whole = rounded(weight, source)
    # What rounding the weights adds on average, the bias takes away.
    offset = bias / unit + (weight - whole).sum((2, 3)) @ source.mean
    nchw = graph.add(
        "QLinearConv",
        *(graph.add("Transpose", nhwc, perm=(0, 3, 1, 2)), ONE, ZERO),
        *(whole.astype(np.int8), (unit / out_step).astype(np.float32), np.array(0, np.int8)),
        *(ONE, ZERO, offset.round().astype(np.int32)),
        **geometry,
    )
    return graph.add("Transpose", nchw, perm=(0, 2, 3, 1))


def _blobs(trained: Trained, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    weight, *bias = trained.weights[layer.name]
    weight = weight.swapaxes(0, 1) if layer.type == "Deconvolution" else weight
    return weight, bias[0] if bias else np.zeros(len(weight), np.float32)


def _layer(
    graph: Graph,
    nhwc: str,
    layer: Layer,
    blobs: tuple[np.ndarray, np.ndarray],
    source: Levels,
    out_step: np.ndarray,
) -> str:
    if layer.type == "Convolution":
        return _convolve(
            graph, nhwc, blobs, source, out_step, strides=layer.stride, pads=layer.pad * 2
        )
    weight, bias = blobs
    phases = [
        weight[..., row::2, column::2][..., ::-1, ::-1] for row in (0, 1) for column in (0, 1)
    ]
    blobs = np.concatenate(phases), np.tile(bias, 4)
    packed = _convolve(graph, nhwc, blobs, source, np.tile(out_step, 4), pads=(1, 1, 1, 1))
    channels, (height, width) = len(bias), layer.shape[1:]
    packed = graph.reshape(packed, -1, width // 2 + 1, 2, 2 * channels)
    rows = graph.add("Transpose", packed, perm=(0, 2, 1, 3))
    rows = graph.reshape(rows, -1, height + 2, (width + 2) * channels)
    starts, ends, axes = np.array([[1, channels], [-1, -channels], [1, 2]], np.int64)
    return graph.reshape(graph.add("Slice", rows, starts, ends, axes), -1, height, width, channels)


def int8_model(trained: Trained, feed: dict[str, np.ndarray]) -> onnx.ModelProto:
    """`feed` holds inputs that span the model's use. Raises UnsupportedError for an unusual net."""
    first, hidden, heads = _decoder(trained)
    fc5, net = trained.net.layers[first], trained.net
    levels = _calibrate(trained, feed, [fc5, *hidden, heads[0]])
    graph = Graph(trained)
    graph.add_layers(net.layers[:first])

    # FC5 is a 1 x 1 convolution over the batch, with its outputs ordered so that they are NHWC.
    channels, height, width = net.shapes[[*hidden, *heads][0].bottoms[0]]
    order = np.arange(fc5.shape[0]).reshape(channels, -1).T.ravel()
    weight, bias = (blob[order] for blob in _blobs(trained, fc5))
    step = np.array(levels[0].step[0], np.float32)
    tensor = graph.add("QuantizeLinear", graph.blobs[fc5.bottoms[0]], step, ZERO)
    tensor = graph.reshape(tensor, 1, -1, 1, weight.shape[1])
    out_step = np.tile(levels[1].step, height * width)
    tensor = _convolve(graph, tensor, (weight[..., None, None], bias), levels[0], out_step)
    tensor = graph.reshape(tensor, -1, height, width, channels)

    for layer, source, result in zip(hidden, levels[1:], levels[2:]):
        tensor = _layer(graph, tensor, layer, _blobs(trained, layer), source, result.step)

    weight, bias = (np.concatenate(parts) for parts in zip(*(_blobs(trained, h) for h in heads)))
    pixel = np.array(1 / 255, np.float32)
    tensor = _layer(graph, tensor, heads[0], (weight, bias), levels[-1], np.full(len(bias), pixel))
    planes, start = graph.add("Transpose", tensor, perm=(0, 3, 1, 2)), 0
    for head in heads:
        bounds = np.array([[start], [start := start + head.shape[0]], [1]], np.int64)
        sliced = graph.add("Slice", planes, *bounds)
        graph.blobs[head.top] = graph.add("DequantizeLinear", sliced, pixel, ZERO)
    return graph.model(trained.card)
