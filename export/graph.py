"""A net as float ONNX nodes: one small rule for each layer type."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gddne.prototxt.fillers import Weights
from gddne.prototxt.layers import Layer, Shape
from gddne.prototxt.net import Net
from gddne.prototxt.run import Trained
from gddne.runtime.model.card import METADATA_KEY, TEXTURE_KEY, Card

OPSET, IR_VERSION = 17, 8  # old enough for onnxruntime 1.13


class Graph:
    """Nodes as they are added. `blobs` maps each Caffe blob to the tensor that now holds it."""

    def __init__(self, trained: Trained) -> None:
        self.net: Net = trained.net
        self.weights: Weights = trained.weights
        self.texture = trained.texture
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs = dict(self.net.inputs)
        self.blobs: dict[str, str] = {name: name for name in self.inputs}
        if "transform" in self.inputs and not trained.card.learned_transforms:
            del self.inputs["transform"]  # it was always zero, so the model supplies that itself
            zeros = np.zeros((4, 8), np.float32)
            self.blobs["transform"] = self.add("MatMul", self.add("Flatten", "view"), zeros)

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append a node, with arrays as constants, and return the name of its output."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def reshape(self, tensor: str, *dims: int) -> str:
        return self.add("Reshape", tensor, np.array(dims, np.int64))

    def add_layers(self, layers: Iterable[Layer], dtype: type = np.float32) -> None:
        for layer in layers:
            blobs: list[np.ndarray] = [
                blob.astype(dtype, copy=False) for blob in self.weights.get(layer.name, [])
            ]
            bottoms = [self.blobs[name] for name in layer.bottoms]
            self.blobs[layer.top] = RULES[layer.type](self, layer, *bottoms, *blobs)

    def model(self, card: Card, outputs: Iterable[str] | None = None) -> onnx.ModelProto:
        def described(name: str, shape: Shape) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", *shape])

        outputs = list(outputs or self.net.outputs)
        ends = [helper.make_node("Identity", [self.blobs[name]], [name]) for name in outputs]
        graph = helper.make_graph(
            self.nodes + ends,
            "gddne",
            [described(name, (int(np.prod(shape)),)) for name, shape in self.inputs.items()],
            [described(name, self.net.shapes[name]) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="gddne"
        )
        metadata = {METADATA_KEY: json.dumps(card.saved())}
        if self.texture:
            metadata[TEXTURE_KEY] = b64encode(self.texture.saved()).decode()
        helper.set_model_props(model, metadata)
        return model


def _inner_product(graph: Graph, layer: Layer, bottom: str, *blobs: np.ndarray) -> str:
    return graph.add("Gemm", graph.add("Flatten", bottom), *blobs, transB=1)


def _convolution(graph: Graph, layer: Layer, bottom: str, *blobs: np.ndarray) -> str:
    operator = "Conv" if layer.type == "Convolution" else "ConvTranspose"
    geometry = {"kernel_shape": layer.kernel, "strides": layer.stride, "pads": layer.pad * 2}
    return graph.add(operator, bottom, *blobs, **geometry)


def _relu(graph: Graph, layer: Layer, bottom: str) -> str:
    if layer.negative_slope:
        return graph.add("LeakyRelu", bottom, alpha=layer.negative_slope)
    return graph.add("Relu", bottom)


def _concat(graph: Graph, layer: Layer, *bottoms: str) -> str:
    return graph.add("Concat", *bottoms, axis=layer.axis)


RULES: dict[str, Callable[..., str]] = {
    "InnerProduct": _inner_product,
    "Convolution": _convolution,
    "Deconvolution": _convolution,
    "ReLU": _relu,
    "Concat": _concat,
    "Reshape": lambda graph, layer, bottom: graph.reshape(bottom, -1, *layer.shape),
}


def float_model(trained: Trained) -> onnx.ModelProto:
    graph = Graph(trained)
    graph.add_layers(trained.net.layers)
    return graph.model(trained.card)


def half_model(trained: Trained) -> onnx.ModelProto:
    """fp16 from the first convolution on. The layers that read the angles stay in float32."""
    graph, layers = Graph(trained), trained.net.layers
    first = next((i for i, layer in enumerate(layers) if "onvolution" in layer.type), len(layers))
    graph.add_layers(layers[:first])
    for name in {name for layer in layers[first:] for name in layer.bottoms} & set(graph.blobs):
        graph.blobs[name] = graph.add("Cast", graph.blobs[name], to=TensorProto.FLOAT16)
    graph.add_layers(layers[first:], np.float16)
    for name in trained.net.outputs:
        graph.blobs[name] = graph.add("Cast", graph.blobs[name], to=TensorProto.FLOAT)
    return graph.model(trained.card)
