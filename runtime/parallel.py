"""Executors, and a map over them whose memory does not grow with the job."""

import math
import multiprocessing.connection
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import cv2
import psutil

from gddne.runtime.errors import GddneError

T = TypeVar("T")
CGROUP = Path("/sys/fs/cgroup")
MOST_PROCESSES = 61 if os.name == "nt" else 1024  # Windows waits on no more
WORKER_BYTES = 500 << 20  # a scene worker with its full cache of backgrounds


def _limit(*names: str) -> list[float]:
    """The numbers in a container's limit files, or none where there is no limit."""
    try:
        numbers = [float(word) for name in names for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):  # no such file, or "max"
        return []
    return numbers if min(numbers, default=0) > 0 else []


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _limit("cpu.max") or _limit("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores or 1, math.ceil(quota[0] / quota[1])) if quota else cores or 1


def default_workers() -> int:
    """One for each core that this container may use, if its memory holds that many."""
    limits = _limit("memory.max") + _limit("memory/memory.limit_in_bytes")
    memory = min([psutil.virtual_memory().total, *limits])
    return max(1, min(usable_cores(), int(memory // WORKER_BYTES) - 1))


def in_order(
    executor: Executor, work: Callable[[Any], T], items: Iterable[Any], ahead: int
) -> Iterator[T]:
    """`map`, with at most `ahead` items submitted and not yet yielded."""
    pending: deque[Future[T]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def threads(workers: int) -> Iterator[Executor]:
    """For work in OpenCV and onnxruntime, which release the GIL. Their own threads would fight."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with ThreadPoolExecutor(workers) as executor:
            yield executor
    finally:
        cv2.setNumThreads(before)


def threaded(work: Callable[[Any], T], items: Iterable[Any], workers: int = 0) -> Iterator[T]:
    workers = workers or usable_cores()
    with threads(workers) as executor:
        yield from in_order(executor, work, items, 3 * workers)


def _start_worker() -> None:
    def leave_with_parent() -> None:
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    cv2.setNumThreads(1)
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def processes(workers: int) -> Iterator[Executor]:
    """Spawned on every system: a fork would inherit onnxruntime's threads and CUDA's context."""
    context = multiprocessing.get_context("spawn")
    try:
        with ProcessPoolExecutor(min(workers, MOST_PROCESSES), context, _start_worker) as executor:
            yield executor
    except BrokenExecutor:
        raise GddneError(
            "--workers",
            "a worker died, most likely for lack of memory",
            "Run the same command with fewer workers. From Python, call this under "
            '`if __name__ == "__main__":`.',
        ) from None


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """A Dask cluster's executor, and how many tasks it runs at once."""
    try:
        from distributed import Client
    except ImportError:
        raise GddneError("--cluster", "it needs Dask", 'Run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f"no Dask scheduler answers there ({error})"
        raise GddneError(
            address, cause, "Check the address that `dask scheduler` printed."
        ) from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
