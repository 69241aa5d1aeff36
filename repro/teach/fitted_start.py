"""Starting weights that already draw the teacher's views, found by linear algebra in seconds.

Gradient descent would spend its first hours learning three things that can be written down:
FC1 to FC4 place a pose on a lattice; the deconvolutions unpack a code of principal components
into a field; and the last two layers multiply that field's colour by its matte. FC5, from the
lattice to the codes, is then a least-squares problem. Units that none of this needs keep their
fillers' weights, and start with no say in the output.
"""

import re
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gddne.prototxt.fillers import Weights
from gddne.prototxt.layers import Layer
from gddne.prototxt.net import Net
from gddne.repro.teach.lattice import Lattice, lattice_layers, node_shares
from gddne.repro.teach.teacher import Targets
from gddne.runtime.model.poses import view_codes

DISTANCE_WEIGHT = 0.25  # an error of one pixel in the outline counts like this much in a colour
DEPTH_WEIGHT = 3.0  # and one of a pixel in the depth like 0.015
FITTED_PIXELS = 400 * 128 * 128  # how much is read to find the principal components
RELU_MARGIN = 0.02  # of a unit's range, kept between its lowest value and the ReLU's cut
LAST_WIDTH = 40  # channels that the product of colour and matte needs; the depth takes 4 more
THIRDS = torch.tensor([1, 2, 3]) / 3
SHAPES = {"Deconvolution": ((4, 4), (2, 2), (1, 1)), "Convolution": ((3, 3), (1, 1), (1, 1))}


@dataclass(frozen=True)
class FastLayers:
    """The layers of a net that is built like the fast one, whatever their widths."""

    placing: list[Layer]  # FC1 to FC4, on the view's path
    view_offset: int  # where the view's branch starts in FC3's input
    fc5: Layer
    stages: list[tuple[Layer, Layer]]  # (deconvolution, convolution)
    heads: list[Layer]  # rgb, matte and, if the net has it, depth

    @property
    def widths(self) -> tuple[int, int]:
        """Of the layers that hold the lattice's columns and rows, and those that hold its nodes."""
        first, second, third, fourth = (layer.shape[0] for layer in self.placing)
        return min(first, second), min(third, fourth)


def fast_layers_of(net: Net) -> FastLayers | None:
    path, reached, offset = [], {"view"}, 0
    for layer in net.deployed().layers:
        if reached & set(layer.bottoms):
            if layer.type == "Concat":
                ahead = layer.bottoms[: [name in reached for name in layer.bottoms].index(True)]
                offset = sum(net.shapes[name][0] for name in ahead)
            path.append(layer)
            reached.add(layer.top)
    letters = dict(InnerProduct="F", ReLU="r", Concat="+", Reshape="s", Deconvolution="D")  # noqa: C408
    spelled = "".join(letters.get(layer.type, "C") for layer in path)
    learned = [layer for layer in path if layer.params]
    heads = [layer for name in net.outputs for layer in learned if layer.top == name]
    hidden = [layer for layer in learned if layer not in heads]
    if not (
        re.fullmatch(r"FrFr\+?FrFrFrs(DrCr)+DDD?", spelled)
        and not any(layer.negative_slope for layer in path)
        and all(len(layer.params) == 2 for layer in learned)
        and all((c.kernel, c.stride, c.pad) == SHAPES[c.type] for c in learned[5:])
        and min(layer.shape[0] for layer in hidden[-2:]) >= LAST_WIDTH + 4 * (len(heads) - 2)
        and heads[1:]
    ):
        return None
    return FastLayers(hidden[:4], offset, hidden[4], list(zip(hidden[5::2], hidden[6::2])), heads)


def _packed(maps: Tensor) -> Tensor:
    """(N, 2H, 2W, C) as (N, H, W, 2 x 2 x C): what one deconvolution unpacks."""
    n, h, w, c = maps.shape
    return maps.reshape(n, h // 2, 2, w // 2, 2, c).transpose(2, 3).reshape(n, h // 2, w // 2, -1)


def _encoded(fields: np.ndarray, bases: list[Tensor]) -> Tensor:
    weights = torch.tensor([1, 1, 1, DISTANCE_WEIGHT, DEPTH_WEIGHT])
    maps = torch.from_numpy(fields).float() * weights[: fields.shape[3]]
    for basis in bases:
        maps = _packed(maps)
        maps = maps if basis.shape[0] == basis.shape[1] else maps @ basis
    return maps


def _bases(sample: np.ndarray, widths: list[int]) -> list[Tensor]:
    """For each level from the pixels up, the orthonormal columns that keep most of the sample."""
    maps, bases = _encoded(sample, []), []
    for width in widths:
        maps = _packed(maps)
        rows = maps.flatten(0, 2)
        if rows.shape[1] <= width:
            bases.append(torch.eye(rows.shape[1]))
        else:
            _, vectors = torch.linalg.eigh((rows.T @ rows).double())
            # Any rotation keeps the same span. One that evens out the channels is kind to int8.
            generator = torch.Generator().manual_seed(0)
            rotation, _ = torch.linalg.qr(torch.randn(width, width, generator=generator))
            bases.append(vectors[:, -width:].float() @ rotation)
            maps = maps @ bases[-1]
    return bases


def _node_codes(targets: Targets, lattice: Lattice, bases: list[Tensor]) -> Tensor:
    """The nodes' codes whose blends come closest to the codes of all the teacher's views."""
    shares = torch.from_numpy(node_shares(lattice, view_codes(targets.poses)))
    weighted = shares.T * torch.from_numpy(targets.shares * len(shares))
    starts = range(0, len(shares), 64)
    codes = torch.cat([_encoded(targets.fields[start : start + 64], bases) for start in starts])
    normal = weighted @ shares + 1e-6 * torch.eye(len(weighted))
    solved = normal.inverse().float() @ (weighted.float().to_sparse() @ codes.flatten(1))
    return solved.view(-1, *codes.shape[1:])


def _floor(maps: Tensor) -> Tensor:
    """For each channel, the value to store as zero so that a ReLU leaves the channel alone."""
    low, high = maps.flatten(0, 2).aminmax(dim=0)
    return low - RELU_MARGIN * (high - low)


def _knees(sample: np.ndarray) -> Tensor:
    """For each colour, the k that makes `_product` closest to a true product on this rim."""
    rim = torch.from_numpy(sample[(sample[..., 3] > -2) & (sample[..., 3] < 1)][::7]).float()
    colour, distance = rim[:, :3].clamp(min=0), rim[:, 3:4]
    ramps, exact = (THIRDS.view(3, 1, 1) - distance).relu(), colour * distance.clamp(min=0)
    knees = torch.linspace(0.15, 1, 18)
    errors = [((colour - 3 * k * ramps).relu().mean(0) - exact).square().sum(0) for k in knees]
    return knees[torch.stack(errors).argmin(0)]


def _product(knees: Tensor, depths: int) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Three maps, with ReLUs between, from one pixel's field to its colour on black and its matte.

    Each third of the colour c fades in over one third of the matte, as the distance d rises: it is
    relu(c - 3 k relu(j / 3 - d)) / 3. Their sum is exact inside the object, and wherever c = k.
    The field has 0 or 1 `depths`, which pass through.
    """
    split = torch.block_diag(torch.eye(3), torch.full((3, 1), -1 / DISTANCE_WEIGHT))
    fades = torch.cat([torch.eye(3).repeat(3, 1), torch.kron(torch.eye(3), -3 * knees[:, None])], 1)
    mix = torch.cat([fades, -torch.eye(6)[5:]])  # the matte is relu(1 - relu(1 - d))
    join = torch.block_diag(torch.eye(3).repeat(1, 3) / 3, torch.ones(1, 1))
    split, mix, join = (
        torch.block_diag(matrix, gain * torch.eye(depths))
        for matrix, gain in ((split, 1 / DEPTH_WEIGHT), (mix, 1), (join, 1))
    )
    return split, F.pad(THIRDS, (3, depths)), mix, torch.eye(10 + depths)[9], join


def _write(weights: Weights, layer: Layer, matrix: Tensor, bias: Tensor, offset: int = 0) -> None:
    """Make a layer's first units compute `matrix @ input + bias` and nothing else.

    A convolution does so at its centre tap. For a deconvolution, `matrix` has the rows of the
    2 x 2 pixels that one input pixel becomes, one pixel after another.
    """
    blob, biases = weights[layer.name]
    inputs, outputs = matrix.shape[-1], len(bias)
    biases[:outputs] = bias
    if layer.type == "Deconvolution":
        blob[:, :outputs] = 0
        blob[:inputs, :outputs, 1:3, 1:3] = matrix.reshape(2, 2, outputs, inputs).permute(
            3, 2, 0, 1
        )
    else:
        blob[:outputs] = 0
        centre = blob[..., 1, 1] if layer.type == "Convolution" else blob
        centre[:outputs, offset : offset + inputs] = matrix


def fit_start(weights: Weights, layers: FastLayers, lattice: Lattice, targets: Targets) -> None:
    """Overwrite the fillers' `weights` with the fitted ones."""
    for depth, (layer, parts) in enumerate(zip(layers.placing, lattice_layers(lattice))):
        matrix, bias = map(torch.from_numpy, parts)
        _write(weights, layer, matrix, bias, layers.view_offset if depth == 2 else 0)

    # A deconvolution has one bias for a channel, not one for each of its 2 x 2 pixels, so the
    # floors that its input is stored above cannot be taken off by a bias. Each level therefore
    # gives up a channel to a constant 1, whose weights can.
    channels = layers.stages[0][0].params[0].shape[0]
    widths = [channels, *(min(d.shape[0], c.shape[0]) for d, c in layers.stages)]
    step = max(1, targets.fields[..., 0].size // FITTED_PIXELS) | 1
    bases = _bases(targets.fields[::step], [width - 1 for width in widths[::-1]])
    maps = _node_codes(targets, lattice, bases)
    floor = _floor(maps)
    stored = F.pad(F.pad(maps - floor, (0, 1), value=1), (0, channels - len(floor) - 1))
    table = stored.permute(0, 3, 1, 2).flatten(1)
    middle = (table.amin(0) + table.amax(0)) / 2  # keeps the weights small, for int8's sake
    _write(weights, layers.fc5, (table - middle).T, middle)

    split, split_bias, mix, mix_bias, join = _product(
        _knees(targets.fields[::step]), len(layers.heads) - 2
    )
    for (deconvolution, convolution), basis in zip(layers.stages, bases[:0:-1]):
        unpack = torch.cat([basis, (basis @ floor)[:, None]], 1).view(4, -1, len(floor) + 1)
        if convolution is layers.stages[-1][1]:
            matrix = torch.block_diag(*[split] * 4) @ unpack
            _write(weights, deconvolution, matrix, split_bias.repeat(4))
            _write(weights, convolution, torch.block_diag(*[mix] * 4), mix_bias.repeat(4))
        else:
            maps = (maps @ basis.T).view(len(maps), -1, 1, unpack.shape[1])
            floor = _floor(maps)
            bias = F.pad(-floor, (0, 1), value=1)
            _write(weights, deconvolution, F.pad(unpack, (0, 0, 0, 1)), bias)
            _write(weights, convolution, torch.eye(len(bias)), torch.zeros(len(bias)))
    for head, rows in zip(layers.heads, join.tensor_split([3, 4])):
        _write(weights, head, torch.block_diag(*[rows] * 4), torch.zeros(len(rows)))
