"""Running a job's chunks on threads, on processes or on a cluster."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack
from operator import call

from gddne.runtime.console import progress, say
from gddne.runtime.jobs.chunks import Chunk
from gddne.runtime.jobs.settings import Job
from gddne.runtime.parallel import cluster, default_workers, in_order, threads

Task = Callable[[], set[str]]  # makes one chunk in a worker, and returns notices for the user
StartWorkers = Callable[[int], AbstractContextManager[Executor]]


def run_chunks(
    task_for: Callable[[Chunk], Task], chunks: list[Chunk], job: Job, start: StartWorkers
) -> None:
    """Run each chunk's task, and show each of their notices once."""
    total, began = sum(len(chunk.indices) for chunk in chunks), time.perf_counter()
    said: set[str] = set()
    workers = min(job.workers or default_workers(), len(chunks))
    with ExitStack() as stack:
        if job.cluster:
            executor, workers = stack.enter_context(cluster(job.cluster))
        else:  # starting a process would take longer than a lone worker's first scenes do
            executor = stack.enter_context((start if workers > 1 else threads)(workers))
        bar = stack.enter_context(progress(None, "images", total=total))
        for notices, chunk in zip(in_order(executor, call, map(task_for, chunks), workers), chunks):
            for notice in sorted(notices - said):
                say(notice)
            said |= notices
            bar.update(len(chunk.indices))
    say(f"Made {total:,} images, {total / (time.perf_counter() - began):,.0f} a second.")
