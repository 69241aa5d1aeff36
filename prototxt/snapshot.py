"""Caffe's snapshots: HDF5 both ways, and binary protobuf to read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gddne.prototxt.fillers import Weights
from gddne.prototxt.layers import Shape
from gddne.prototxt.net import Net
from gddne.prototxt.schema import parse_binary
from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.files import atomic, entries

FORMAT_VERSION = 1
SNAPSHOT_NAME = re.compile(r".*_iter_(\d+)\.caffemodel(\.h5)?")
MISMATCH = "Use the net that this snapshot was trained with."


@dataclass(frozen=True)
class SolverState:
    iteration: int
    history: list[np.ndarray]  # SGD: each blob's last update. Adam: every m, then every v.
    rate_drops: int = 0
    extension: dict[str, np.ndarray] = field(default_factory=dict)  # ours; Caffe ignores it


def snapshots(folder: Path) -> list[tuple[int, Path]]:
    """A folder's (iteration, weights file) pairs, oldest first."""
    matches = ((SNAPSHOT_NAME.fullmatch(path.name), path) for path in entries(folder))
    return sorted((int(match[1]), path) for match, path in matches if match)


def state_path(weights: Path) -> Path:
    stem, _, ending = weights.name.rpartition(".caffemodel")
    return weights.with_name(f"{stem}.solverstate{ending}")


def write_weights(path: Path, net: Net, weights: Weights) -> None:
    with atomic(path, durable=True) as partial, h5py.File(partial, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for layer in net.layers:
            group = file.create_group(f"data/{layer.name}")
            for index, blob in enumerate(weights.get(layer.name, [])):
                group[str(index)] = blob


def write_state(weights: Path, state: SolverState) -> None:
    with atomic(state_path(weights), durable=True) as partial, h5py.File(partial, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file["iter"] = np.array([state.iteration], np.int32)
        file["current_step"] = np.array([state.rate_drops], np.int32)
        # Caffe needs a fixed length with room for the NUL. It opens the name from where it runs.
        name = weights.name.encode()
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")
        for index, blob in enumerate(state.history):
            file[f"history/{index}"] = blob
        for key, value in state.extension.items():
            file[f"gddne/{key}"] = value


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            check_version(path, file.attrs.get("format_version", 1), FORMAT_VERSION)
            yield file
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"it is not a whole Caffe snapshot ({error})"
        raise GddneError(path, cause, "Remove it to fall back on an earlier one.") from None


def _array(blob: Any) -> np.ndarray:
    """A BlobProto's values, under its shape or the four dimensions of older files."""
    values = np.array(blob.data or blob.double_data, np.float32)
    dims = list(blob.shape.dim) or [blob.num, blob.channels, blob.height, blob.width]
    return values.reshape(dims) if min(dims) > 0 and np.prod(dims) == values.size else values


def _checked(path: Path, what: str, blobs: list[Any], shapes: list[Shape]) -> list[np.ndarray]:
    """Caffe would skip a missing layer and leave it random; that is an error here."""
    found = [tuple(blob.shape) for blob in blobs]
    if [_squeezed(shape) for shape in found] != [_squeezed(shape) for shape in shapes]:
        cause = f"for {what} it has {found[:4] or 'nothing'}, and the net needs {shapes[:4]}"
        raise GddneError(path, cause, MISMATCH)
    arrays = [np.asarray(blob, np.float32).reshape(shape) for blob, shape in zip(blobs, shapes)]
    if not all(np.isfinite(array).all() for array in arrays):
        raise GddneError(path, f"{what} holds NaN or infinity", "Use an earlier snapshot.")
    return arrays


def _squeezed(shape: Shape) -> Shape:
    return tuple(dim for dim in shape if dim != 1)


def _numbered(group: Any) -> list[Any]:
    return [group[str(index)] for index in range(len(group))]


def read_weights(path: Path, net: Net) -> Weights:
    def matched(stored: dict[str, list[Any]]) -> Weights:
        return {
            layer.name: _checked(
                path,
                f'layer "{layer.name}"',
                stored.get(layer.name, []),
                [param.shape for param in layer.params],
            )
            for layer in net.learnable
        }

    if path.suffix != ".h5":
        layers = parse_binary(path, "TrainedNet").layer
        return matched({layer.name: list(map(_array, layer.blobs)) for layer in layers})
    with _opened(path) as file:
        return matched({name: _numbered(group) for name, group in file["data"].items()})


def read_state(weights: Path, net: Net, solver_type: str) -> SolverState:
    path = state_path(weights)
    shapes = [param.shape for param in net.params()] * (2 if solver_type == "Adam" else 1)
    what = f"{solver_type}'s history"
    if path.suffix != ".h5":
        state = parse_binary(path, "SolverState")
        history = _checked(path, what, list(map(_array, state.history)), shapes)
        return SolverState(state.iter, history)
    with _opened(path) as file:
        return SolverState(
            int(file["iter"][0]),
            _checked(path, what, _numbered(file["history"]), shapes),
            int(file["current_step"][0]),
            {key: value[()] for key, value in file.get("gddne", {}).items()},
        )
