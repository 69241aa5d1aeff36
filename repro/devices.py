"""Where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from gddne.runtime.errors import GddneError
from gddne.runtime.parallel import usable_cores


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        remedy = "Install a CUDA build of torch and NVIDIA's driver, or pass --device cpu."
        raise GddneError("--device cuda", "torch finds no CUDA device", remedy)
    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def cores_shared_by(callers: int) -> Iterator[None]:
    """Each thread that calls torch would otherwise start one of its own for every core."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, before // callers))
    try:
        yield
    finally:
        torch.set_num_threads(before)
