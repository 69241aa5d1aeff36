"""Notices and progress, on standard error so that results can be piped."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Any] | None, label: str, **bar: Any) -> tqdm:
    """A bar with the time left, once the work has lasted a second. Logs get it less often."""
    seconds = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, label, delay=1, mininterval=seconds, maxinterval=60, leave=False, **bar)
