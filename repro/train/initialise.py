"""The training set of a run, and the weights and solver state that it begins or goes on with."""

from pathlib import Path

from gddne.prototxt.fillers import Weights, initial_weights
from gddne.prototxt.snapshot import SolverState, read_state, read_weights, snapshots
from gddne.repro.teach.fitted_start import LAST_WIDTH, fast_layers_of, fit_start
from gddne.repro.teach.flow import FlowTeacher
from gddne.repro.teach.lattice import plan_lattice
from gddne.repro.teach.teacher import make_targets
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.plan import Plan
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError

DEFAULT_WIDTHS = (512, 1024)


def stored_start(plan: Plan, out: Path) -> tuple[Weights | None, SolverState | None]:
    """From the run's own newest snapshot, or else from the file that the user named."""
    own, path = snapshots(out), plan.settings.weights
    if own:
        path = own[-1][1]
    elif state := plan.settings.snapshot:
        path = state.with_name(state.name.replace(".solverstate", ".caffemodel"))
    if path is None:
        return None, None
    if not path.is_file():
        raise GddneError(path, "there is no such snapshot", "Check the path.")
    weights = read_weights(path, plan.net)
    resumes = own or plan.settings.snapshot
    return weights, read_state(path, plan.net, plan.solver.type) if resumes else None


def prepare(plan: Plan, weights: Weights | None) -> tuple[TrainingSet, Weights]:
    extension, transforms = plan.solver.gddne, plan.record.card.learned_transforms
    start = weights or initial_weights(plan.net, plan.seed)
    if not (extension.in_betweens or extension.fitted_start):
        return TrainingSet.of(plan.keys, transforms), start

    layers = fast_layers_of(plan.net)
    if extension.fitted_start and (layers is None or transforms):
        raise GddneError(
            plan.settings.solver or "the solver",
            "fitted_start needs a net that is built like fast.prototxt, with at least "
            f"{LAST_WIDTH} channels in its last stage, and learn_transforms: false",
            "Remove fitted_start, or change the net.",
        )
    lattice = plan_lattice(plan.keys.poses, *(layers.widths if layers else DEFAULT_WIDTHS))
    if lattice is None:
        cause = "its views lie at more elevations than the net can tell apart"
        raise GddneError(plan.record.views, cause, "Give the views of one ring one elevation.")
    targets = make_targets(FlowTeacher(plan.keys), plan.keys, lattice)
    made = len(targets.poses) - len(plan.keys)
    say(f"Made {made} views between the {len(plan.keys)} real ones.")
    if weights is None and layers and extension.fitted_start:
        fit_start(start, layers, lattice, targets)
    if extension.in_betweens:
        return targets.training_set(transforms), start
    return TrainingSet.of(plan.keys, transforms), start
