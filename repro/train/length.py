"""How many iterations a run gets, and how long they will take."""

import time
from dataclasses import replace

import torch
from tqdm import tqdm

from gddne.prototxt.fillers import Weights
from gddne.prototxt.solver import with_length
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.model import Stepper
from gddne.repro.train.plan import Plan

TIMED_SECONDS = 1.5
# With no length given: this many showings of each view, as far as the time allows.
PASSES, MOST_SECONDS = 50, 45


def seconds_per_iteration(
    plan: Plan, training_set: TrainingSet, weights: Weights, device: torch.device
) -> float:
    """From a few throwaway steps. A CPU times a part of a large batch, since its cost is linear."""
    net = replace(plan.net, batch=min(plan.net.batch, 32)) if device.type == "cpu" else plan.net
    stepper = Stepper(net, with_length(plan.solver, 10**6), weights, None, device)
    times = []
    for loss in stepper.run(training_set, plan.seed, 10**6):
        loss.item()
        times.append(time.perf_counter())
        if len(times) > 1 and times[-1] - times[0] > TIMED_SECONDS:
            break
    steady = times[len(times) // 3 :]
    return (steady[-1] - steady[0]) / (len(steady) - 1) * plan.net.batch / net.batch


def choose_length(
    plan: Plan, training_set: TrainingSet, weights: Weights, device: torch.device, spent: float
) -> tuple[int, str]:
    """The iterations, and a sentence on them. `spent` seconds of --minutes are gone already."""
    settings, stated = plan.settings, plan.solver.max_iter
    if settings.iterations is not None:
        return settings.iterations, ""
    began = time.perf_counter()
    pace = seconds_per_iteration(plan, training_set, weights, device)
    advice = ""
    if settings.minutes:
        left = settings.minutes * 60 - spent - (time.perf_counter() - began)
        iterations = min(max(1, int(left / pace)), 2**31 - 1)
    elif stated:
        iterations = stated
        advice = " To go faster, pass --minutes M to shorten the schedule, or --solver fast."
    else:
        wanted = PASSES * len(training_set.poses) / (plan.net.batch * plan.solver.iter_size)
        iterations = max(1, int(min(wanted, MOST_SECONDS / pace)))
        advice = " That suits this capture and machine; --minutes M sets another length."
    seconds = iterations * pace
    took = f"{seconds / 86400:.1f} days" if seconds > 172800 else tqdm.format_interval(seconds)
    took = "a second" if seconds < 2 else took
    return iterations, f" It will take about {took}.{advice}"
