"""The torch model of a prototxt net: one module for each layer, under the layer's name."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from gddne.prototxt.fillers import Weights
from gddne.prototxt.layers import Layer
from gddne.prototxt.net import Net


class InnerProduct(nn.Linear):
    def __init__(self, layer: Layer) -> None:
        outputs, inputs = layer.params[0].shape
        super().__init__(inputs, outputs, bias=len(layer.params) > 1)

    def forward(self, input: Tensor) -> Tensor:
        # Always float32: these layers turn small differences of angle into different views.
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.flatten(1).float())


class Concat(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.axis = layer.axis

    def forward(self, *bottoms: Tensor) -> Tensor:
        return torch.cat(bottoms, self.axis)


class Reshape(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.shape = layer.shape

    def forward(self, bottom: Tensor) -> Tensor:
        return bottom.reshape(-1, *self.shape)


class EuclideanLoss(nn.Module):
    """Formula 1 as Caffe has it: over twice the batch size, and not over the pixels."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        difference = first.float() - second.float().reshape(first.shape)
        return difference.square().sum() / (2 * len(first))


def _convolution(layer: Layer) -> nn.Module:
    first, second = layer.params[0].shape[:2]
    geometry, bias = (layer.kernel, layer.stride, layer.pad), len(layer.params) > 1
    if layer.type == "Deconvolution":
        return nn.ConvTranspose2d(first, second, *geometry, bias=bias)
    return nn.Conv2d(second, first, *geometry, bias=bias)


def _relu(layer: Layer) -> nn.Module:
    return nn.LeakyReLU(layer.negative_slope) if layer.negative_slope else nn.ReLU()


MODULES: dict[str, Callable[[Layer], nn.Module]] = {
    "InnerProduct": InnerProduct,
    "Convolution": _convolution,
    "Deconvolution": _convolution,
    "ReLU": _relu,
    "Concat": Concat,
    "Reshape": Reshape,
    "EuclideanLoss": EuclideanLoss,
}


class CaffeNet(nn.Module):
    """Called with its input blobs by name, it returns every blob by name."""

    def __init__(self, net: Net, weights: Weights) -> None:
        super().__init__()
        self.net = net
        self.steps: list[tuple[Layer, nn.Module]] = []
        for layer in net.layers:
            with torch.device("meta"):  # torch's own initialisation would be thrown away
                module = MODULES[layer.type](layer)
            for name, param, blob in zip(
                ("weight", "bias"), layer.params, weights.get(layer.name, [])
            ):
                setattr(module, name, nn.Parameter(torch.tensor(blob), param.lr_mult != 0))
            self._modules[layer.name] = module  # add_module() refuses some of Caffe's names
            self.steps.append((layer, module))

    def forward(self, **inputs: Tensor) -> dict[str, Tensor]:
        """Layers whose bottoms are not given are skipped: with no targets, there is no loss."""
        blobs = dict(inputs)
        for layer, module in self.steps:
            if all(name in blobs for name in layer.bottoms):
                blobs[layer.top] = module(*(blobs[name] for name in layer.bottoms))
        return blobs

    def objective(self, blobs: dict[str, Tensor]) -> Tensor:
        losses = [layer for layer in self.net.layers if layer.type == "EuclideanLoss"]
        return torch.stack([layer.loss_weight * blobs[layer.top] for layer in losses]).sum()

    def weights(self) -> Weights:
        return {
            layer.name: [blob.detach().cpu().contiguous().numpy() for blob in module.parameters()]
            for layer, module in self.steps
            if layer.params
        }
