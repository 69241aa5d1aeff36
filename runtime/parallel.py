"""Executors, and a map over them whose memory does not grow with the job."""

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
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import psutil

from gddne.runtime.errors import GddneError

CGROUP = Path("/sys/fs/cgroup")
MOST_PROCESSES = 61 if os.name == "nt" else 1024  # Windows cannot wait on more
QUEUED_PER_WORKER = 3  # tasks submitted ahead, so that no worker waits for its next
WORKER_BYTES = 500 << 20  # a scene worker with its full cache of backgrounds


def usable_cores() -> int:
    """The cores that this process's affinity and its container's CPU quota allow."""
    from loky import cpu_count  # only here, so that workers start without it

    return cpu_count()


def default_workers() -> int:
    """One for each usable core, if the memory holds that many beside the parent process."""
    memory = psutil.virtual_memory().total
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's limit
        with suppress(OSError, ValueError):  # no such file, or "max"
            memory = min(memory, int((CGROUP / name).read_text()))
    return max(1, min(usable_cores(), memory // WORKER_BYTES - 1))


def in_order[T](
    executor: Executor, work: Callable[..., T], items: Iterable, workers: int
) -> Iterator[T]:
    """`map`, with only a few items for each worker submitted and not yet yielded."""
    pending: deque[Future[T]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) >= QUEUED_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def threads(workers: int) -> Iterator[Executor]:
    """For work that releases the GIL. OpenCV's own threads would compete, so they are off."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with ThreadPoolExecutor(workers) as executor:
            yield executor
    finally:
        cv2.setNumThreads(before)


def threaded[T](work: Callable[[Any], T], items: Iterable[Any], workers: int = 0) -> Iterator[T]:
    workers = workers or usable_cores()
    with threads(workers) as executor:
        yield from in_order(executor, work, items, workers)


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
        remedy = "Check the address that `dask scheduler` printed."
        raise GddneError(address, cause, remedy) from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
