"""Knowing files by their whole content, wherever they are and whatever they are called."""

import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from gddne.runtime.cache import cached
from gddne.runtime.files import digest

CLOCK_STEP_SECONDS = 2  # the coarsest with which a file system records times


def file_digests(paths: Sequence[Path]) -> list[str]:
    """Empty for a file that cannot be read. A file is read again only once it has been touched."""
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

    def read(index: int) -> str | None:
        try:
            with paths[index].open("rb", buffering=0) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
        except OSError:  # whoever decodes it will name it
            return None

    return [found or "" for found in cached(list(map(stamp, paths)), read, "digests")]


def fingerprint(root: Path, paths: Iterable[Path]) -> str:
    """Changes when files under `root` are added, renamed or edited, but not when it is copied."""
    paths = list(paths)
    names = (path.relative_to(root).as_posix() for path in paths)
    return digest(*(name + content for name, content in zip(names, file_digests(paths))))
