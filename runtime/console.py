"""Notices and progress, on standard error so that results can be piped."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from typing import Any

from tqdm import tqdm

LOG_SECONDS = 20  # between a bar's updates when they go to a log


def say(message: str) -> None:
    (tqdm.write if sys.stderr.isatty() else print)(message, file=sys.stderr)


@contextmanager
def quiet() -> Iterator[None]:
    """For an inner job, whose notices would be about settings that the user never chose."""
    with redirect_stderr(StringIO()):
        yield


def progress(items: Iterable[Any] | None, label: str, **bar: Any) -> tqdm:
    """A bar with the time left. A log gets it only for long work, and seldom."""
    if not sys.stderr.isatty():
        bar |= {"delay": LOG_SECONDS, "mininterval": LOG_SECONDS, "maxinterval": 3 * LOG_SECONDS}
    return tqdm(items, label, leave=False, **bar)
