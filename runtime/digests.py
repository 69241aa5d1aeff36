"""Digests of files' content, which identify a file wherever it is and whatever it is called."""

import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from gddne.runtime.cache import cached
from gddne.runtime.files import digest

CLOCK_STEP_SECONDS = 2  # the coarsest with which a file system records times


def file_digests(paths: Sequence[Path]) -> list[str]:
    """The digest of each file, or "" if it cannot be read. Only a changed file is read again."""
    settled, here = time.time() - CLOCK_STEP_SECONDS, Path.cwd()

    def stamp(path: Path) -> str | None:
        try:
            stat = path.stat()
        except OSError:
            return None
        if stat.st_ctime > settled:  # a second edit now might leave its times as they are
            return None
        # Tools such as exiftool can put mtime back, but not ctime.
        place = path if path.is_absolute() else os.path.join(here, path)  # noqa: PTH118 (faster)
        return f"{place} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"

    def read(path: Path) -> str | None:
        try:
            with path.open("rb", buffering=0) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
        except OSError:  # it is reported when it is decoded
            return None

    return [found or "" for found in cached(read, paths, list(map(stamp, paths)), "digests")]


def fingerprint(root: Path, paths: Iterable[Path]) -> str:
    """Changes when files under `root` are added, renamed or edited, but not when it is copied."""
    paths = list(paths)
    names = (path.relative_to(root).as_posix() for path in paths)
    return digest(*(name + content for name, content in zip(names, file_digests(paths))))
