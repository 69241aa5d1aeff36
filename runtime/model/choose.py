"""Picking the device and the variant for a model, and making sure of both."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import onnxruntime as ort

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.model.card import Card, variant_path
from gddne.runtime.model.generator import CPU, CUDA, Generator, read_card
from gddne.runtime.model.outputs import Agreement, agreement
from gddne.runtime.model.poses import sample_poses
from gddne.runtime.model.settings import ModelSettings

FASTEST_FIRST = {CPU: ("int8", "fp32"), CUDA: ("fp16", "fp32")}
CHECKED_VIEWS = 8  # one batch on the CPU
CUDA_REMEDY = (
    "Install NVIDIA's driver and run `pip install \".[cuda]\"` in gddne's folder, "
    "or pass --device cpu."
)


@cache
def has_gpu() -> bool:
    """Whether NVIDIA's driver shows a GPU that this process may use."""
    tool = shutil.which("nvidia-smi")
    if not tool or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return b"GPU 0" in subprocess.run([tool, "-L"], capture_output=True, check=False).stdout


@cache
def check_installation() -> None:
    try:
        metadata.version("onnxruntime"), metadata.version("onnxruntime-gpu")
    except metadata.PackageNotFoundError:
        return
    say(
        "onnxruntime and onnxruntime-gpu are both installed, and they overwrite each other's files."
        " Run `pip uninstall onnxruntime onnxruntime-gpu`, then `pip install onnxruntime-gpu`."
    )


def against_cpu(generator: Generator, reference: Path) -> Agreement:
    """A few views from `generator`, compared with the same from `reference` on the CPU."""
    poses = sample_poses(generator.card.covered, np.arange(CHECKED_VIEWS), seed=0)
    return agreement(generator.outputs(poses), Generator(reference).outputs(poses))


def _variants(model: Path, card: Card, wanted: str, provider: str) -> Iterator[tuple[Path, str]]:
    """The files that may stand for `model`, fastest first, each with its precision."""
    precisions = FASTEST_FIRST[provider] if wanted == "auto" else (wanted,)
    if card.precision != "fp32" and wanted == "auto":
        precisions = (card.precision,)
    for precision in precisions:
        path = variant_path(model, precision)
        if precision == card.precision:
            yield model, precision
        elif card.precision == "fp32" and path.is_file():
            if read_card(path).weights == card.weights:
                yield path, precision
            else:
                say(f"{path} comes from other weights than {model.name}, so it is not used.")


def _on_cuda(model: Path, card: Card, wanted: str) -> Generator:
    cause = f"it has no {wanted} form that runs on CUDA"
    if CUDA not in ort.get_available_providers():
        raise GddneError("--device cuda", "this onnxruntime is built without CUDA", CUDA_REMEDY)
    for path, precision in _variants(model, card, wanted, CUDA):
        if precision == "int8":
            continue
        generator = Generator(path, CUDA)
        if generator.provider != CUDA:
            raise GddneError("--device cuda", "onnxruntime could not start CUDA", CUDA_REMEDY)
        try:
            found = against_cpu(generator, model)
        except Exception as error:  # a missing cuDNN shows only at the first run
            raise GddneError("--device cuda", f"CUDA failed ({error})", CUDA_REMEDY) from None
        if found.good:
            return generator
        cause = f"{precision} on CUDA differs from the CPU ({found})"
        say(f"{path}: {cause}.")
    raise GddneError(model, cause, "Pass --precision fp32, or --device cpu.")


def choose(model: Path, settings: ModelSettings) -> tuple[Path, str, Card]:
    """The file that will run, its provider and its card. On the CPU this loads no kernels."""
    check_installation()
    card = read_card(model)
    if settings.device == "cuda" and not has_gpu():
        raise GddneError("--device cuda", "NVIDIA's driver shows no GPU here", CUDA_REMEDY)
    if settings.device != "cpu" and has_gpu():
        try:
            generator = _on_cuda(model, card, settings.precision)
        except GddneError as error:
            if settings.device == "cuda":
                raise
            say(f"This machine has a GPU, but the CPU is used: {error.cause}. {error.remedy}")
        else:
            return generator.path, CUDA, generator.card
    for path, precision in _variants(model, card, settings.precision, CPU):
        return path, CPU, replace(card, precision=precision)
    cause = f"it has no {settings.precision} variant beside it"
    raise GddneError(model, cause, "Export it again, or pass --precision auto.")


def start(path: Path, provider: str) -> Generator:
    """Start the file that `choose` chose, and say which precision and provider it really has."""
    generator = Generator(path, provider)
    if generator.provider != provider:
        raise GddneError(path, "onnxruntime could not start CUDA", CUDA_REMEDY)
    say(f"{generator.card.name}: {path.name}, {generator.card.precision} on {generator.provider}")
    return generator


def open_model(model: Path, settings: ModelSettings | None = None) -> Generator:
    """The fastest form of `model` that is known to be right on this machine."""
    path, provider, _ = choose(Path(model), settings or ModelSettings())
    return start(path, provider)
