"""A generator net, read from its prototxt: the one description that torch and ONNX both follow."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gddne.prototxt.layers import (
    COMPUTING,
    DATA,
    Layer,
    Param,
    Shape,
    UnsupportedError,
    read_layer,
    require,
)
from gddne.prototxt.schema import copied, new_message, parse_text
from gddne.runtime.errors import GddneError

MAX_WEIGHTS = 400_000_000  # an ONNX file holds 2 GB
MAX_ACTIVATIONS = 100_000_000  # values in all the blobs of one sample
CODES: dict[str, Shape] = {"view": (4,), "transform": (8,)}
OUTPUTS = {3: "rgb", 1: "matte"}  # by their channels
DEPTH = "depth"  # an output of one channel beside the matte, known by this name
REMEDY = "docs/caffe.md lists what a net may hold."
TRAIN = 0


@dataclass(frozen=True)
class Net:
    """Blobs have their roles' names: view, transform, rgb, matte, depth, rgb_target..."""

    name: str
    batch: int
    inputs: dict[str, Shape]
    layers: tuple[Layer, ...]
    messages: tuple[Any, ...]  # each layer's LayerParameter

    @property
    def shapes(self) -> dict[str, Shape]:
        return self.inputs | {layer.top: layer.shape for layer in self.layers}

    @property
    def outputs(self) -> list[str]:
        names = [name for name in OUTPUTS.values() if name in self.shapes]
        is_output = all(DEPTH not in layer.bottoms for layer in self.deployed().layers)
        return names + [DEPTH] * (DEPTH in self.shapes and is_output)

    @property
    def pixels(self) -> int:
        return self.shapes["rgb"][-1]

    @property
    def learnable(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.params]

    def params(self) -> Iterator[Param]:
        """In the order of Caffe's solver history."""
        return (param for layer in self.layers for param in layer.params)

    def deployed(self) -> Net:
        """Without the losses and their targets."""
        kept = [pair for pair in zip(self.layers, self.messages) if pair[0].type != "EuclideanLoss"]
        layers, messages = zip(*kept)
        inputs = {name: shape for name, shape in self.inputs.items() if name in CODES}
        return Net(self.name, 1, inputs, layers, messages)

    def without_depth(self) -> Net:
        """Without that head and its loss, if it has them."""
        if DEPTH not in self.outputs:
            return self
        pairs = zip(self.layers, self.messages)
        layers, messages = zip(*(p for p in pairs if DEPTH not in (p[0].top, *p[0].bottoms)))
        inputs = {name: shape for name, shape in self.inputs.items() if name != f"{DEPTH}_target"}
        return Net(self.name, self.batch, inputs, layers, messages)

    def message(self, hdf5_list: str | None = None) -> Any:
        """The net for Caffe, fed by an Input layer or from the files that `hdf5_list` names."""
        data = new_message("LayerParameter", name="data", type="Input", top=list(self.inputs))
        if hdf5_list:
            data.type = "HDF5Data"
            data.hdf5_data_param.source, data.hdf5_data_param.batch_size = hdf5_list, self.batch
        else:
            for shape in self.inputs.values():
                data.input_param.shape.add(dim=[self.batch, *shape])
        return new_message("NetParameter", name=self.name, layer=[data, *self.messages])


def read_net(path: Path) -> Net:
    # Skipping unknown fields first lets an unknown layer be refused by its type, not its settings.
    _check_types(parse_text(path, "NetParameter", skip_unknown=True), path)
    return net_from(parse_text(path, "NetParameter"), path)


def net_from(message: Any, path: Path) -> Net:
    _check_types(message, path)
    training = [copied(layer) for layer in message.layer if _in_training(layer)]
    computing = [layer for layer in training if layer.type in COMPUTING]
    try:
        batch, declared = _declared_inputs(message, training)
        names = [layer.name for layer in computing]
        require(len({"data", "", *names}) == len(names) + 2, "each layer needs a name of its own")
        require(not any("/" in name or name == "." for name in names), "a layer's name has a /")
        inputs, layers = _trace(batch, declared, computing)
        roles = _roles(inputs, layers)
        for layer in computing:
            layer.bottom[:] = [roles.get(blob, blob) for blob in layer.bottom]
            layer.top[:] = [roles.get(blob, blob) for blob in layer.top]
        inputs, layers = _trace(batch, {roles[k]: v for k, v in inputs.items()}, computing)
        net = Net(message.name, batch, inputs, tuple(layers), tuple(computing))
        weights = sum(math.prod(param.shape) for param in net.params())
        require(weights <= MAX_WEIGHTS, f"it has over {MAX_WEIGHTS:,} weights")
        activations = sum(map(math.prod, net.shapes.values()))
        require(activations <= MAX_ACTIVATIONS, f"its blobs hold over {MAX_ACTIVATIONS:,} values")
    except UnsupportedError as error:
        raise GddneError(path, str(error), REMEDY) from None
    return net


def _check_types(message: Any, path: Path) -> None:
    for layer in filter(_in_training, message.layer):
        if layer.type not in (*COMPUTING, *DATA):
            cause = f'layer "{layer.name}" has the type "{layer.type}", which is not supported'
            raise GddneError(path, cause, REMEDY)


def _in_training(layer: Any) -> bool:
    included = not layer.include or any(rule.phase == TRAIN for rule in layer.include)
    return included and not any(rule.phase == TRAIN for rule in layer.exclude)


def _declared_inputs(message: Any, layers: list[Any]) -> tuple[int, dict[str, Shape | None]]:
    """The batch size, and each input's shape where the prototxt states it."""
    legacy = list(message.input_dim)
    dims = [list(shape.dim) for shape in message.input_shape]
    dims += [legacy[start : start + 4] for start in range(0, len(legacy), 4)]
    stated = dict(zip(message.input, dims))
    for layer in layers:
        if layer.type == "HDF5Data":
            stated |= {top: [layer.hdf5_data_param.batch_size] for top in layer.top}
        elif layer.type == "Input":
            dims = [list(shape.dim) for shape in layer.input_param.shape]
            stated |= zip(layer.top, dims * len(layer.top) if len(dims) == 1 else dims)
    require(stated, "it has no Input or HDF5Data layer")
    require(all(dims and min(dims) > 0 for dims in stated.values()), "an input has no size")
    batches = {dims[0] for dims in stated.values()}
    require(len(batches) == 1, "its inputs have different batch sizes")
    return batches.pop(), {name: tuple(dims[1:]) or None for name, dims in stated.items()}


def _trace(
    batch: int, declared: dict[str, Shape | None], messages: list[Any]
) -> tuple[dict[str, Shape], list[Layer]]:
    """Follow the shapes through the net. HDF5Data states none, so its tops' come from their use."""
    computed_on = {blob for m in messages if m.type != "EuclideanLoss" for blob in m.bottom}
    unstated = [name for name, shape in declared.items() if not shape and name in computed_on]
    shapes = {name: shape for name, shape in declared.items() if shape}
    shapes |= zip(sorted(unstated, key=lambda name: name in ("transform", "t")), CODES.values())
    layers = []
    for message in messages:
        reshape = message.reshape_param
        if not reshape.axis and reshape.shape.dim[:1] == [batch]:
            reshape.shape.dim[0] = 0  # so that any batch size works
        if message.type == "EuclideanLoss":
            for blob, other in zip(message.bottom, message.bottom[::-1]):
                if blob in declared and other in shapes:
                    shapes.setdefault(blob, shapes[other])
        try:
            layer = read_layer(message, shapes)
            in_place = layer.type == "ReLU" and layer.bottoms == (layer.top,)
            fresh = layer.top not in shapes
            require(fresh or in_place, f'its top "{layer.top}" exists already')
        except UnsupportedError as error:
            raise UnsupportedError(f'layer "{message.name}": {error}') from None
        shapes[layer.top] = layer.shape
        layers.append(layer)
    used = {blob for layer in layers for blob in layer.bottoms}
    return {name: shapes[name] for name in declared if name in used}, layers


def _roles(inputs: dict[str, Shape], layers: list[Layer]) -> dict[str, str]:
    """The standard name of each input and output, known by its shape and its place."""
    shapes = {layer.top: layer.shape for layer in layers}
    losses = [layer for layer in layers if layer.type == "EuclideanLoss"]
    onward = [layer for layer in layers if layer not in losses and layer.bottoms != (layer.top,)]
    computed_on = {blob for layer in onward for blob in layer.bottoms}
    roles = {}
    for blob, shape in shapes.items():
        if shape and blob not in computed_on:
            image = len(shape) == 3 and shape[0] in OUTPUTS and shape[1] == shape[2]
            require(image, f'its output "{blob}" is {shape}, not a square of 3 or 1 channels')
            roles[blob] = OUTPUTS[shape[0]]
    if roles.get(DEPTH) == "matte" and list(roles.values()).count("matte") > 1:
        roles[DEPTH] = DEPTH
    require(len({shapes[blob][1:] for blob in roles}) <= 1, "its outputs differ in size")
    for loss in losses:
        target, output = sorted(loss.bottoms, key=lambda blob: blob not in inputs)
        paired = target in inputs and output in roles
        require(paired, f'layer "{loss.name}" must compare an output with an input')
        roles[target] = f"{roles[output]}_target"
    for blob, shape in inputs.items():
        if blob not in roles:
            known = [name for name, code in CODES.items() if (math.prod(shape),) == code]
            require(known, f'its input "{blob}" is neither a view (4) nor a transform (8)')
            roles[blob] = known[0]
    found = list(roles.values())
    require({"view", "rgb"} <= set(found), "it needs a view input and a 3-channel output")
    require(len(set(found)) == len(found), "two of its inputs or outputs play the same role")
    taken = [name for name in (*CODES, *OUTPUTS.values()) if name in shapes and name not in roles]
    require(not taken, f"the blob names {taken} are reserved for inputs and outputs")
    return roles
