"""One way to ask a run or an exported model for views."""

from pathlib import Path
from typing import Protocol

import numpy as np

from gddne.prototxt.run import Trained, load_trained
from gddne.runtime.model.card import Card
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.outputs import Outputs, to_rgba
from gddne.runtime.model.poses import view_codes
from gddne.runtime.model.texture import Texture
from gddne.runtime.model.view import views_of
from gddne.runtime.transform import without_margin


class Predictor(Protocol):
    card: Card
    texture: Texture | None

    def outputs(self, poses: np.ndarray, transforms: np.ndarray | None = None) -> Outputs: ...


class TorchPredictor:
    def __init__(self, trained: Trained, device: str = "auto") -> None:
        from gddne.repro.devices import choose_device
        from gddne.repro.net.model import CaffeNet  # an ONNX file is scored without torch

        self.card, self.texture, self.device = trained.card, trained.texture, choose_device(device)
        self.model = CaffeNet(trained.net, trained.weights).to(self.device).requires_grad_(False)

    def outputs(self, poses: np.ndarray, transforms: np.ndarray | None = None) -> Outputs:
        import torch

        t = np.zeros((len(poses), 8), np.float32) if transforms is None else transforms
        view, transform = (torch.from_numpy(x).to(self.device) for x in (view_codes(poses), t))
        blobs = self.model(view=view, transform=transform)
        return Outputs(*(blobs[name].cpu().numpy() for name in self.model.net.outputs))


def open_predictor(model: Path, device: str = "auto") -> Predictor:
    """Exactly the file that is named: no variant takes its place."""
    return (
        Generator(model) if model.suffix == ".onnx" else TorchPredictor(load_trained(model), device)
    )


def draw(predictor: Predictor, poses: np.ndarray) -> list[np.ndarray]:
    """Float views in the capture's frame: the net's RGB on black, and the matte that it gets."""
    outputs, views = predictor.outputs(poses), []
    for rgb, rgba in zip(outputs.rgb, to_rgba(outputs)):
        view = np.dstack([*rgb, rgba[..., 3] / np.float32(255)])
        view = without_margin(view, predictor.card.fill) if predictor.card.fill < 1 else view
        views.append(view.clip(0, 1))
    return views


def draw_textured(predictor: Predictor, poses: np.ndarray) -> list[np.ndarray]:
    """Float views at the photos' resolution, as scenes get them. The model must draw depth."""
    views = views_of(
        predictor.outputs(poses), poses, predictor.texture, predictor.card.photo_pixels
    )
    return [view.on_black / np.float32(255) for view in views]
