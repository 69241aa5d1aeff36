"""How gddne 0.1.0 recorded footage, so that the projects and mattes that it made still open."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from gddne.runtime.files import digest

# It only sampled a capture.yml, and ignored its settings. Such a capture must not be found.
READ_WHOLE = {".csv", ".yaml", ".yml", ".txt", ".json", ".xml", ".bmp", ".tif", ".tiff", ".h5"}
SAMPLE_BYTES = 4096


def sampled_fingerprint(root: Path, paths: Iterable[Path]) -> str:
    """Of each file's name, its size and three samples of it."""
    return digest(*(path.relative_to(root).as_posix() + _sampled(path) for path in paths))


def _sampled(path: Path) -> str:
    with path.open("rb") as file:
        if path.suffix.lower() in READ_WHOLE:
            return hashlib.file_digest(file, "sha256").hexdigest()
        size, samples = file.seek(0, os.SEEK_END), []
        for start in (0, size // 2, max(size - SAMPLE_BYTES, 0)):
            file.seek(start)
            samples.append(file.read(SAMPLE_BYTES))
    return digest(str(size), *samples)
