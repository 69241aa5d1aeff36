"""`repro train`: the one loop behind both recipes."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from gddne.prototxt.run import SOLVER, TEXTURE, create_run, load_trained, prune, save_snapshot
from gddne.prototxt.solver import with_length
from gddne.repro.devices import choose_device
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.initialise import prepare, stored_start
from gddne.repro.train.length import choose_length
from gddne.repro.train.model import Stepper
from gddne.repro.train.plan import Plan, plan_run
from gddne.repro.train.report import VIEWS_SHEET, report_run
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import locked, write_file

SNAPSHOT_SECONDS = 300  # besides the solver's own interval, which on a CPU can be days
GPU_LOOK_EVERY = 50  # iterations; reading a loss makes the GPU wait


def train(views: Path, out: Path, settings: TrainSettings | None = None) -> Path:
    """Train a generator into the run folder `out`, or go on with the run that is there."""
    began, out, settings = time.perf_counter(), Path(out), settings or TrainSettings()
    device = choose_device(settings.device)
    plan = plan_run(Path(views), out, settings)  # before the lock, so bad input makes no folder
    with locked(out / ".lock"):
        if not plan.resumed and (out / SOLVER).exists():  # another command got here first
            plan = plan_run(Path(views), out, settings)
        weights, state = stored_start(plan, out)
        losses = list(state.extension.get("losses", [])) if state else []
        if plan.resumed and state and state.iteration >= plan.solver.max_iter:
            say(f"{out} is trained already: {state.iteration:,} iterations.")
            if (out / VIEWS_SHEET).exists():
                return out
        else:
            plan, training_set, weights, texture = prepare(plan, weights)
            if texture:
                write_file(out / TEXTURE, texture.saved())
            estimate = ""
            if not plan.resumed:
                spent = time.perf_counter() - began
                iterations, estimate = choose_length(plan, training_set, weights, device, spent)
                plan = replace(plan, solver=with_length(plan.solver, iterations))
                create_run(out, plan.net, plan.solver, plan.record)
            say(
                f"Training {plan.keys.name} on {device}: {plan.solver.max_iter:,} iterations of "
                f"{plan.net.batch}{f', from {state.iteration:,}' if state else ''}.{estimate}"
            )
            _loop(
                plan,
                Stepper(plan.net, plan.solver, weights, state, device),
                training_set,
                losses,
                out,
            )
        prune(out, keep=1)
        report_run(out, load_trained(out), plan.views, np.array(losses), settings.device)
    return out


def _loop(
    plan: Plan, stepper: Stepper, training_set: TrainingSet, losses: list[float], out: Path
) -> None:
    updater, last = stepper.updater, plan.solver.max_iter
    pending: list[torch.Tensor] = []

    def look() -> None:
        fresh = torch.stack(pending).tolist() if pending else []
        losses.extend(fresh)
        pending.clear()
        if not np.isfinite(fresh).all():
            raise _diverged(out, updater.iteration)

    def save() -> None:
        look()
        if not all(blob.isfinite().all() for blob in updater.blobs):
            raise _diverged(out, updater.iteration)
        state = updater.state()
        state.extension["losses"] = np.array(losses, np.float32)
        save_snapshot(out, plan.net, stepper.model.weights(), state)
        prune(out, keep=2)

    every = GPU_LOOK_EVERY if stepper.device.type == "cuda" else 1
    saved_at = time.monotonic()
    bar = progress(None, "training", initial=updater.iteration, total=last)
    with bar, _stop_requests() as stop:
        for loss in stepper.run(training_set, plan.seed, last):
            pending.append(loss)
            if len(pending) >= every:
                look()
                bar.set_postfix_str(f"loss {np.mean(losses[-50:]):.4g}", refresh=False)
            bar.update()
            if stop.is_set() or updater.iteration == last:
                break
            due = plan.solver.snapshot > 0 and updater.iteration % plan.solver.snapshot == 0
            if due or time.monotonic() - saved_at > SNAPSHOT_SECONDS:
                save()
                saved_at = time.monotonic()
        save()
    if stop.is_set():
        say(f"Saved at iteration {updater.iteration:,}.")
        raise KeyboardInterrupt


def _diverged(out: Path, iteration: int) -> GddneError:
    cause = f"the loss turned NaN or infinite by iteration {iteration:,}"
    return GddneError(out, cause, "Earlier snapshots are kept. Lower base_lr and use a new --out.")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C, and a scheduler's SIGTERM, ask for a stop at the end of the iteration."""
    stop = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
