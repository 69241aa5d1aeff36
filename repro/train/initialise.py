"""The training set of a run, and the weights and solver state that it begins or goes on with."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gddne.prototxt.fillers import Weights, initial_weights
from gddne.prototxt.net import DEPTH
from gddne.prototxt.snapshot import SolverState, read_state, read_weights, snapshots
from gddne.repro.teach.choose import choose_teacher
from gddne.repro.teach.fitted_start import LAST_WIDTH, fast_layers_of, fit_start
from gddne.repro.teach.lattice import plan_lattice
from gddne.repro.teach.teacher import make_targets
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.plan import Plan
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.images import decode_image
from gddne.runtime.model.cameras import Rig
from gddne.runtime.model.poses import covered, rings_of
from gddne.runtime.model.texture import Texture

DEFAULT_WIDTHS = (512, 1024)


def stored_start(plan: Plan, out: Path) -> tuple[Weights | None, SolverState | None]:
    """From the run's own newest snapshot, or else from the file that the user named."""
    own = snapshots(out)
    path = own[-1][1] if own else plan.settings.start
    if path is None:
        return None, None
    if not path.is_file():
        raise GddneError(path, "there is no such snapshot", "Check the path.")
    weights = read_weights(path, plan.net)
    resumes = own or plan.settings.snapshot
    return weights, read_state(path, plan.net, plan.solver.type) if resumes else None


class Prepared(NamedTuple):
    plan: Plan  # with the net and the card that the capture's teacher allows
    training_set: TrainingSet
    weights: Weights
    texture: Texture | None = None


def prepare(plan: Plan, weights: Weights | None) -> Prepared:
    extension, transforms = plan.solver.gddne, plan.record.card.learned_transforms
    if not (extension.in_betweens or extension.fitted_start):
        start = weights or initial_weights(plan.net, plan.seed)
        return Prepared(plan, TrainingSet.of(plan.keys, transforms), start)
    if extension.fitted_start and (fast_layers_of(plan.net) is None or transforms):
        raise GddneError(
            plan.settings.solver or "the solver",
            "fitted_start needs a net that is built like fast.prototxt, with at least "
            f"{LAST_WIDTH} channels in its last stage, and learn_transforms: false",
            "Remove fitted_start, or change the net.",
        )
    teacher, shaped, reason = choose_teacher(plan.keys)
    say(reason)
    texture, poses, key_depths = None, plan.keys.poses, None
    if shaped and DEPTH in plan.net.outputs:
        texture, key_depths = shaped.texture(), np.array(list(shaped.depths_at(poses)))
        poses = _with_ends(poses, texture.rig)
        side = max(len(decode_image(texture.photos[index])) for index in (0, -1))
        card = replace(plan.record.card, covered=covered(poses, True), photo_pixels=side)
        plan = replace(plan, record=replace(plan.record, card=card))
    else:
        plan = replace(plan, net=plan.net.without_depth())

    layers = fast_layers_of(plan.net)
    lattice = plan_lattice(poses, *(layers.widths if layers else DEFAULT_WIDTHS))
    if lattice is None:
        cause = "its views lie at more elevations than the net can tell apart"
        raise GddneError(plan.record.views, cause, "Give the views of one ring one elevation.")
    targets = make_targets(teacher, plan.keys, lattice, key_depths)
    say(f"Made {len(targets.poses) - len(plan.keys)} views between the {len(plan.keys)} real ones.")
    start = weights or initial_weights(plan.net, plan.seed)
    if weights is None and layers and extension.fitted_start:
        fit_start(start, layers, lattice, targets)
    if extension.in_betweens:
        return Prepared(plan, targets.training_set(transforms), start, texture)
    return Prepared(plan, TrainingSet.of(plan.keys, transforms), start)


def _with_ends(poses: np.ndarray, rig: Rig) -> np.ndarray:
    """With the lowest and the highest ring repeated at the ends of the rig's heights."""
    rings = list(rings_of(poses).items())
    ends = zip((rings[0], rings[-1]), rig.heights[[0, -1]])
    more = [(a, end) for (height, ring), end in ends if end != height for a in poses[ring, 0]]
    return np.concatenate([poses, np.reshape(more, (-1, 2))])
