"""Handing chunks to whoever works on them."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from gddne.runtime.console import progress, say
from gddne.runtime.jobs.chunks import Chunk
from gddne.runtime.jobs.settings import Job
from gddne.runtime.parallel import cluster, default_workers, in_order, threads

StartWorkers = Callable[[int], AbstractContextManager[Executor]]


def run_chunks(
    work: Callable[[Any], set[str]],
    tasks: Iterable[Any],
    chunks: list[Chunk],
    job: Job,
    start: StartWorkers,
) -> None:
    """`work` does the task of one of `chunks`, and returns notices. Each is shown once."""
    total, began, said = (
        sum(len(chunk.indices) for chunk in chunks),
        time.perf_counter(),
        set[str](),
    )
    workers = min(job.workers or default_workers(), len(chunks))
    with ExitStack() as stack:
        if job.cluster:
            executor, workers = stack.enter_context(cluster(job.cluster))
        else:  # starting a process would take longer than a lone worker's first scenes do
            executor = stack.enter_context((start if workers > 1 else threads)(workers))
        bar = stack.enter_context(progress(None, "images", total=total))
        for notices, chunk in zip(in_order(executor, work, tasks, workers), chunks):
            for notice in sorted(notices - said):
                say(notice)
            said |= notices
            bar.update(len(chunk.indices))
    say(f"Made {total:,} images, {total / (time.perf_counter() - began):,.0f} a second.")
