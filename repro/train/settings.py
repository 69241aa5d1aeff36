"""The settings of `repro train`."""

from dataclasses import dataclass
from pathlib import Path

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.model.settings import DEVICES
from gddne.runtime.settings import PATH, Number, Settings, Several, setting

CAFFE_SAMPLES = 2048  # that `repro export --caffe` writes for Caffe to train on


@dataclass(frozen=True)
class TrainSettings(Settings):
    """What is left unset comes from the run being resumed, or else from the solver and its net."""

    section = "Training"

    solver: str | None = setting(
        None, click.STRING, "paper, fast, or a solver prototxt. `repro train` takes paper if unset."
    )
    minutes: float | None = setting(
        None, Number(0, 1e6, min_open=True), "Fit the schedule into about this long."
    )
    iterations: int | None = setting(
        None, click.IntRange(0, 2**31 - 1), "Fit the schedule into this many iterations."
    )
    keys: int | None = setting(
        None, click.IntRange(1), "Train on this many evenly spaced azimuths a ring, not on all."
    )
    hold_out_rings: tuple[float, ...] | None = setting(
        None, Several(Number(-90, 90)), "Elevations to leave out, for `repro eval` to test on."
    )
    batch: int | None = setting(None, click.IntRange(1, 4096), "Replace the net's batch size.")
    no_transforms: bool | None = setting(
        None, click.BOOL, "Keep t at zero and use no margin, as the fast recipe does."
    )
    weights: Path | None = setting(None, PATH, "Start from this .caffemodel or .caffemodel.h5.")
    snapshot: Path | None = setting(
        None, PATH, "Go on from this .solverstate or .solverstate.h5 that Caffe wrote."
    )
    seed: int | None = setting(None, click.IntRange(0, 2**63 - 1), "Seeds the fillers and batches.")
    device: str = setting("auto", DEVICES, "Where to train; auto takes a GPU if there is one.")

    @property
    def start(self) -> Path | None:
        """The weights that the user named, or those that go with the solver state."""
        state = self.snapshot
        return (
            state.with_name(state.name.replace(".solverstate", ".caffemodel"))
            if state
            else self.weights
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        for first, second in (("minutes", "iterations"), ("weights", "snapshot")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise GddneError(f"--{first}", f"it cannot go with --{second}", "Pass one of them.")
