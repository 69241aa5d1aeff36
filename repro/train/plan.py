"""What a run will be: the recipe, the key views and the record, for a new run or a resumed one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gddne.prototxt.net import Net, read_net
from gddne.prototxt.run import DEPLOY_NET, RECORD, SOLVER, TRAIN_NET, Record, read_record
from gddne.prototxt.schema import new_message, to_text
from gddne.prototxt.snapshot import read_weights, snapshots
from gddne.prototxt.solver import Solver, read_recipe
from gddne.repro.capture.views import Views, read_views
from gddne.repro.teach.training_set import choose_keys
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest
from gddne.runtime.model.card import Card
from gddne.runtime.model.poses import covered
from gddne.runtime.settings import flag
from gddne.runtime.transform import FILL


@dataclass(frozen=True)
class Plan:
    views: Views
    keys: Views
    solver: Solver
    net: Net
    record: Record
    settings: TrainSettings
    resumed: bool  # the folder has this run's files, and its solver has the final length

    @property
    def seed(self) -> int:
        return max(self.solver.random_seed, 0)


def card_of(keys: Views, net: Net, solver: Solver) -> Card:
    learns = solver.gddne.learn_transforms and "transform" in net.inputs
    poses = keys.poses
    return Card(
        keys.name,
        net.pixels,
        learns,
        FILL if learns else 1.0,
        covered(poses, between_rings=solver.gddne.in_betweens),
        tuple(map(tuple, poses.tolist())),
    )


def describe_foreign(run: Path, views: Path, settings: TrainSettings) -> Card:
    """The card of a net that Caffe trained on these views, in a folder that has no record."""
    net = read_net((run.parent if run.is_file() else run) / DEPLOY_NET)
    solver = new_message("SolverParameter", gddne={"learn_transforms": not settings.no_transforms})
    keys = choose_keys(read_views(views), settings.keys, settings.hold_out_rings)
    return card_of(keys, net, solver)


def given_settings(settings: TrainSettings) -> dict[str, Any]:
    """The settings that were given, with a solver file known by its content."""
    given = {key: value for key, value in settings.saved().items() if value is not None}
    del given["device"]
    if settings.solver not in (None, "paper", "fast"):
        solver, net = read_recipe(str(settings.solver))
        given["solver"] = digest(to_text(solver), to_text(net.message()))
    return given


def _check_same(out: Path, given: dict[str, Any], record: Record, settings: TrainSettings) -> None:
    if settings.solver and Path(settings.solver).resolve() == (out / SOLVER).resolve():
        del given["solver"]
    changed = [key for key, value in given.items() if record.settings.get(key) != value]
    if changed:
        what = ", ".join("views" if key == "views" else flag(key) for key in changed)
        remedy = "Repeat its command to resume it, or choose another --out."
        raise GddneError(out, f"it holds a run with other {what}", remedy)


def _can_learn_depth(views: Views, solver: Solver, net: Net, settings: TrainSettings) -> bool:
    """Only a shape teaches it, and a snapshot to start from must have that head."""
    if not (views.rig and solver.gddne.in_betweens) or solver.gddne.learn_transforms:
        return False
    try:
        return not settings.start or bool(read_weights(settings.start, net))
    except GddneError:
        return False


def plan_run(views_path: Path, out: Path, settings: TrainSettings) -> Plan:
    views, record = read_views(views_path), read_record(out)
    content = digest(views.name, np.ascontiguousarray(views.rgba).data, views.poses.tobytes())
    given = given_settings(settings) | {"views": content}
    if record and (out / SOLVER).exists():
        _check_same(out, given, record, settings)
        saved = record.settings
        keys = choose_keys(views, saved.get("keys"), saved.get("hold_out_rings"))
        starts: dict[str, Any] = {key: saved.get(key) for key in ("weights", "snapshot")}
        return Plan(
            views, keys, *read_recipe(out / SOLVER), record, replace(settings, **starts), True
        )
    taken = any((out / name).exists() for name in (SOLVER, TRAIN_NET, DEPLOY_NET))
    if not record and out.is_dir() and (taken or snapshots(out)):
        remedy = "Choose another --out. To go on from Caffe's snapshot there, add --snapshot FILE."
        raise GddneError(out, f"it has Caffe files but no {RECORD}, so it is not ours", remedy)

    height, width = views.rgba.shape[1:3]
    solver, net = read_recipe(settings.solver or "paper", height)
    source = settings.solver or "paper"
    if (height, width) != (net.pixels,) * 2:
        cause = f"its views are {width} x {height}, and the net draws {net.pixels} x {net.pixels}"
        raise GddneError(views_path, cause, "Capture again with --pixels, or use another net.")
    if "rgb_target" not in net.inputs:
        raise GddneError(source, "its net has no loss on the image", "Add a EuclideanLoss layer.")
    if len(net.inputs) - ("transform" in net.inputs) != 1 + len(net.outputs):
        raise GddneError(source, "its net has no loss on the matte", "Add a EuclideanLoss layer.")
    if not any(param.lr_mult for param in net.params()):
        raise GddneError(source, "every lr_mult of its net is 0", "Let a layer learn.")
    if settings.no_transforms:
        solver.gddne.learn_transforms = False
    solver.random_seed = max(solver.random_seed, 0) if settings.seed is None else settings.seed
    net = replace(net, batch=settings.batch or net.batch)
    if not _can_learn_depth(views, solver, net, settings):
        net = net.without_depth()
    keys = choose_keys(views, settings.keys, settings.hold_out_rings)
    record = Record(
        card_of(keys, net, solver),
        str(views_path.resolve()),
        {"solver": "paper", "seed": 0} | given,
    )
    return Plan(views, keys, solver, net, record, settings, False)
