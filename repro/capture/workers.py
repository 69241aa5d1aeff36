"""Mapping over frames in threads. Only a few are read ahead, so a video is never held whole."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gddne.runtime.parallel import threaded, usable_cores

MOST_THREADS = 6  # more would only queue for the interpreter's lock, each with a frame


def thread_count() -> int:
    return min(usable_cores(), MOST_THREADS)


def in_parallel[T](work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    return threaded(work, items, thread_count())
