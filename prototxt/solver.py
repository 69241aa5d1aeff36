"""A solver prototxt: what is supported, its learning-rate schedule, and how to shorten it."""

import math
from importlib.resources import files
from pathlib import Path
from typing import Any

from gddne.prototxt.net import Net, net_from, read_net
from gddne.prototxt.schema import ENUMS, copied, parse_text
from gddne.runtime.errors import GddneError

Solver = Any  # a SolverParameter message
RECIPES = ("paper", "fast")
SHORTEST_FULL_RATE = 10  # iterations
POLICIES = ("fixed", "step", "multistep", "poly")


def packaged(name: str) -> Path:
    return Path(str(files("gddne.prototxt") / f"{name}.prototxt"))


def read_recipe(solver: str | Path, pixels: int = 128) -> tuple[Solver, Net]:
    """A packaged recipe with its net for views of this size, or a solver file with its net."""
    if solver in RECIPES:
        net = read_net(packaged(f"{solver}_256" if pixels == 256 else str(solver)))
        return read_solver(packaged(f"{solver}_solver")), _shrunk(net) if pixels == 32 else net
    path = Path(solver)
    message = read_solver(path)
    if message.HasField("net_param"):
        return message, net_from(message.net_param, path)
    named = message.net or message.train_net
    if not named:
        raise GddneError(path, "it names no net", 'Add a line such as net: "train.prototxt".')
    # Caffe looks in the working directory; a solver's own folder is what makes it portable.
    return message, read_net(path.parent / named if (path.parent / named).exists() else Path(named))


def _shrunk(net: Net) -> Net:
    """The same layers on a quarter of the width and height, which a CPU can train in minutes."""
    message = net.message()
    data, *layers = message.layer
    reshape = next(layer for layer in layers if layer.type == "Reshape")
    fc5 = next(layer for layer in layers if layer.top == reshape.bottom)
    fc5.inner_product_param.num_output //= 16
    for shape in (*data.input_param.shape, reshape.reshape_param.shape):
        shape.dim[2:] = [side // 4 for side in shape.dim[2:]]
    return net_from(message, Path(net.name))


def read_solver(path: Path) -> Solver:
    solver = parse_text(path, "SolverParameter")
    if solver.HasField("solver_type"):
        legacy = ENUMS["SolverType"].split()[solver.solver_type]
        solver.type = "Adam" if legacy == "ADAM" else legacy
        solver.ClearField("solver_type")
    numbers = [value for _, value in solver.ListFields() if isinstance(value, float)]
    faults = {
        f'type: "{solver.type}" is not supported': solver.type not in ("SGD", "Adam"),
        f'lr_policy: "{solver.lr_policy}" is not supported': solver.lr_policy not in POLICIES,
        f'regularization_type: "{solver.regularization_type}" is not supported': (
            solver.regularization_type != "L2"
        ),
        "the step policy needs a stepsize": solver.lr_policy == "step" and solver.stepsize < 1,
        "it needs a positive base_lr": solver.base_lr <= 0,
        "iter_size must be 1 or more": solver.iter_size < 1,
        "max_iter, gamma and power cannot be negative": (
            min(solver.max_iter, solver.gamma, solver.power) < 0
        ),
        "momentum and momentum2 must lie in [0, 1)": not (
            0 <= solver.momentum < 1 and 0 <= solver.momentum2 < 1
        ),
        "a number is not finite": not all(map(math.isfinite, numbers)),
    }
    for cause, found in faults.items():
        if found:
            raise GddneError(path, cause, "docs/caffe.md lists what a solver may hold.")
    return solver


def rate_drops(solver: Solver, iteration: int) -> int:
    """Caffe's `current_step`: how often the rate has dropped by this iteration, counted from 0."""
    if solver.lr_policy == "step":
        return iteration // solver.stepsize
    if solver.lr_policy == "multistep":
        return sum(iteration >= step for step in solver.stepvalue)
    return 0


def rate_factor(solver: Solver, iteration: int) -> float:
    """The learning rate at this iteration, over `base_lr`."""
    if solver.lr_policy == "poly":
        factor = (1 - iteration / solver.max_iter) ** solver.power
    else:
        factor = solver.gamma ** rate_drops(solver, iteration)
    if solver.gddne.warmup:
        factor *= min(1.0, (iteration + 1) / max(solver.gddne.warmup * solver.max_iter, 1))
        # The first steps at the full rate spoil a fitted start, and a few more cannot mend it.
        factor *= min(1.0, solver.max_iter / SHORTEST_FULL_RATE) ** 2
    return factor


def with_length(solver: Solver, iterations: int) -> Solver:
    """The same schedule, stretched or shrunk in proportion."""
    scaled, ratio = copied(solver), iterations / solver.max_iter if solver.max_iter else 1
    scaled.max_iter = iterations
    if solver.stepsize:
        scaled.stepsize = max(1, round(solver.stepsize * ratio))
    scaled.stepvalue[:] = [max(1, round(step * ratio)) for step in solver.stepvalue]
    return scaled
