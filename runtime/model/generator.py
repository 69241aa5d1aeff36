"""One ONNX file in one onnxruntime session."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from gddne.runtime.errors import GddneError
from gddne.runtime.model.card import METADATA_KEY, TEXTURE_KEY, Card
from gddne.runtime.model.outputs import Outputs
from gddne.runtime.model.poses import view_codes
from gddne.runtime.model.texture import Texture
from gddne.runtime.model.view import View, views_of
from gddne.runtime.transform import COLUMNS, apply_transform

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# Batches have one size, because cuDNN plans again for each new shape.
BATCH = {CPU: 8, CUDA: 64}
# TF32 would cost float32 its parity, and fp16 is there for speed. The default search for
# convolution kernels tries them all, which takes longer than a small job does.
CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
REMEDY = "Make one with `repro export --onnx`."


def _session(path: Path, provider: str, to_run: bool) -> Any:
    if not path.is_file():
        raise GddneError(path, "there is no such model", REMEDY)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1  # callers run one batch on each core, which scales better
    options.log_severity_level = 4
    if not to_run:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    if provider == CUDA:
        ort.preload_dlls()  # finds the libraries that the `cuda` extra installs
    providers = [(CUDA, CUDA_OPTIONS), CPU] if provider == CUDA else [CPU]
    try:
        session = ort.InferenceSession(str(path), options, providers)
    except Exception as error:  # onnxruntime's errors share no narrower base
        reason = str(error).rpartition("failed:")[2].strip()[:200]
        raise GddneError(path, f"it is not a whole ONNX model ({reason})", REMEDY) from None
    session.disable_fallback()
    return session


def _card(session: Any, path: Path) -> Card:
    try:
        saved = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
    except KeyError, ValueError:
        raise GddneError(path, "it is an ONNX model, but not one of gddne's", REMEDY) from None
    return Card.restore(saved, path)


def read_card(path: Path) -> Card:
    return _card(_session(path, CPU, to_run=False), path)


class Generator:
    """Draws its object in any pose. Threads may share one."""

    def __init__(self, path: Path, provider: str = CPU) -> None:
        self.path, self._session = path, _session(path, provider, to_run=True)
        self.card = _card(self._session, path)
        self.provider: str = self._session.get_providers()[0]  # what it got, not what it asked for
        self.batch = BATCH[self.provider]
        self.texture: Texture | None = None
        if self.card.photo_pixels:
            saved = self._session.get_modelmeta().custom_metadata_map.get(TEXTURE_KEY, "")
            self.texture = Texture.restore(saved, path)

    def outputs(self, poses: np.ndarray, transforms: np.ndarray | None = None) -> Outputs:
        """The net's own float outputs for (N, 2) poses: azimuth and elevation, in degrees."""
        feed = {"view": view_codes(poses)}
        if self.card.learned_transforms:
            given = np.zeros((len(poses), len(COLUMNS))) if transforms is None else transforms
            feed["transform"] = given.astype(np.float32)
        batches = []
        for start in range(0, len(poses), self.batch):
            rows = np.arange(start, start + self.batch).clip(max=len(poses) - 1)
            batches.append(self._session.run(None, {k: codes[rows] for k, codes in feed.items()}))
        joined = (parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in zip(*batches))
        return Outputs(*(output[: len(poses)] for output in joined))

    def views(
        self, poses: np.ndarray, transforms: np.ndarray | None = None, size: int | None = None
    ) -> Iterator[View]:
        """A net that did not learn `transforms` gets them applied, and its views have no depth.

        Without a `size` they are the net's own images. With one, they have that many pixels a
        side, and take their detail from the photos that the model carries.
        """
        for start in range(0, len(poses), self.batch):  # a batch at a time stays in the cache
            rows = slice(start, start + self.batch)
            t = None if transforms is None else transforms[rows]
            views = views_of(self.outputs(poses[rows], t), poses[rows], self.texture, size)
            if t is not None and not self.card.learned_transforms:
                views = (View(apply_transform(each.on_black, row)) for each, row in zip(views, t))
            yield from views

    def render(
        self, poses: np.ndarray, transforms: np.ndarray | None = None, size: int | None = None
    ) -> list[np.ndarray]:
        """The `views` as premultiplied RGBA."""
        return [view.on_black for view in self.views(poses, transforms, size)]
