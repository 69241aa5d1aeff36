"""A run folder: the net, the solver, the record of what it learns from, and its snapshots."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gddne.prototxt.fillers import Weights
from gddne.prototxt.net import DEPTH, Net, read_net
from gddne.prototxt.schema import copied, to_text
from gddne.prototxt.snapshot import (
    SolverState,
    read_weights,
    snapshots,
    state_path,
    write_state,
    write_weights,
)
from gddne.prototxt.solver import Solver
from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.files import read_json, write_file, write_json
from gddne.runtime.model.card import Card
from gddne.runtime.model.texture import Texture

FORMAT_VERSION = 2
RECORD, SOLVER, TRAIN_NET, DEPLOY_NET = (
    "run.json",
    "solver.prototxt",
    "train.prototxt",
    "deploy.prototxt",
)
TEXTURE = "texture.npz"
PREFIX = "gddne"
HDF5 = 0


@dataclass(frozen=True)
class Record:
    card: Card
    views: str  # where the capture was
    settings: dict[str, Any]  # all that decides the result; a run resumes only under the same


@dataclass(frozen=True)
class Trained:
    """A net, ready to run."""

    net: Net
    weights: Weights
    card: Card
    texture: Texture | None = None  # if the net draws depth


def create_run(
    folder: Path, net: Net, solver: Solver, record: Record, hdf5_list: str | None = None
) -> None:
    """The record goes first, to claim the folder, and the solver last, to mark it complete."""
    solver = copied(solver)
    for name in ("net_param", "train_net", "test_net", "test_iter", "test_interval"):
        solver.ClearField(name)
    solver.net, solver.snapshot_prefix, solver.snapshot_format = TRAIN_NET, PREFIX, HDF5
    saved = {"views": record.views, "settings": record.settings, "card": record.card.saved()}
    write_json(folder / RECORD, {"format_version": FORMAT_VERSION, **saved})
    write_file(folder / TRAIN_NET, to_text(net.message(hdf5_list)))
    write_file(folder / DEPLOY_NET, to_text(net.deployed().message()))
    write_file(folder / SOLVER, to_text(solver))


def read_record(folder: Path) -> Record | None:
    path = folder / RECORD
    if not path.is_file():
        return None
    saved = read_json(path)
    check_version(path, saved.get("format_version"), FORMAT_VERSION)
    try:
        return Record(Card.restore(saved["card"], path), saved["views"], dict(saved["settings"]))
    except (KeyError, TypeError, ValueError) as error:
        raise GddneError(path, f"it is damaged ({error!r})", "Train into a new folder.") from None


def save_snapshot(folder: Path, net: Net, weights: Weights, state: SolverState) -> Path:
    """The state goes first, so that weights never appear without it."""
    path = folder / f"{PREFIX}_iter_{state.iteration}.caffemodel.h5"
    write_state(path, state)
    write_weights(path, net, weights)
    return path


def prune(folder: Path, keep: int) -> None:
    """Remove our snapshots but the newest, and whatever a killed save left of one."""
    kept = {file for _, path in snapshots(folder)[-keep:] for file in (path, state_path(path))}
    for pattern in (f"{PREFIX}_iter_*.h5", f".partial.{PREFIX}_iter_*.h5"):
        for path in set(folder.glob(pattern)) - kept:
            path.unlink()


def load_trained(source: Path, card: Card | None = None) -> Trained:
    """A run's newest snapshot, or one snapshot file. `card` serves a run that has no record."""
    folder, weights = source.parent, source
    if not source.is_file():
        found = snapshots(source)
        if not found:
            raise GddneError(source, "it holds no snapshot", "Train with `repro train` first.")
        folder, weights = source, found[-1][1]
    net = read_net(folder / DEPLOY_NET).deployed()
    record = read_record(folder)
    card = record.card if record else card
    if card is None:
        cause = f"it has no {RECORD}, so its class and its poses are unknown"
        raise GddneError(folder, cause, "Name the capture that it learned with --views views.h5.")
    texture = None
    if DEPTH in net.outputs:
        path = folder / TEXTURE
        texture = Texture.restore(path.read_bytes() if path.is_file() else b"", path)
    return Trained(net, read_weights(weights, net), card, texture)
