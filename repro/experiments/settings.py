"""The settings of `repro experiment`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from gddne.repro.train.settings import TrainSettings
from gddne.runtime.model.settings import DEVICES
from gddne.runtime.settings import PATH, Number, Settings, Several, setting

NAMES = {
    "similarity": "Table I: HS, RMSE and CC on the key views.",
    "key-views": "Figs. 5 and 6: error between 30, 15, 8 and 4 key views a ring.",
    "view-count": "Fig. 7: error against the number of views generated.",
    "transforms": "Fig. 8: the learned transforms and their pairs against the exact ones.",
    "scenes": "Fig. 9: annotated scenes in the 22 combinations.",
    "backgrounds": "The slides' table of background sources.",
    "foregrounds": "The slides' table of foreground sources.",
    "real-vs-synthetic": "The slides' real against synthetic training data.",
}


class Budget(Number):
    name = "minutes|full"

    def convert(self, value: object, param: object, ctx: object) -> Any:
        return value if value == "full" else super().convert(value, param, ctx)


@dataclass(frozen=True)
class ExperimentSettings(Settings):
    """An experiment's inputs, and how much time it may take."""

    budget: float | str = setting(
        2,
        Budget(0, 1e6, min_open=True),
        "Minutes for each net, which also scales the counts of scenes and patches; or full, for"
        " the papers' own schedule and counts.",
    )
    iterations: int | None = setting(
        None, click.IntRange(1), "Train each net for this many iterations, whatever the budget."
    )
    count: int | None = setting(
        None, click.IntRange(4), "Scenes or training patches for each object, whatever the budget."
    )
    batch: int | None = setting(
        None, click.IntRange(1, 4096), "The batch size; 8 on a budget, the net's own in full."
    )
    pixels: int = setting(
        128,
        click.Choice([32, 128, 256]),
        "Side of the views. A CPU can train the paper's net at 32.",
    )
    recipes: tuple[str, ...] = setting(
        ("paper", "fast"), Several(click.STRING), "The solvers to compare: names or prototxt files."
    )
    backgrounds: Path | None = setting(None, PATH, "Photos for scenes and for negative patches.")
    images: tuple[Path, ...] | None = setting(
        None, Several(PATH), "Folders of photos or textures, each a column of the slides' tables."
    )
    real: Path | None = setting(None, PATH, "Labelled real photos (COCO or YOLO) to test on.")
    seed: int = setting(0, click.IntRange(0, 2**31), "Decides everything that is random.")
    device: str = setting("auto", DEVICES, "Where nets are trained.")

    @property
    def minutes(self) -> float | None:
        """None for the papers' full schedule."""
        return None if self.budget == "full" else float(self.budget)

    def training(self, recipe: str, keys: int) -> TrainSettings:
        """On a budget, a batch of 128 would leave the paper's recipe only a few updates."""
        return TrainSettings(
            solver=recipe,
            minutes=None if self.iterations else self.minutes,
            iterations=self.iterations,
            keys=keys,
            batch=self.batch or (8 if self.minutes else None),
            seed=self.seed,
            device=self.device,
        )

    def scaled(self, full: int, a_minute: int) -> int:
        return self.count or (
            min(full, max(4, round(self.minutes * a_minute))) if self.minutes else full
        )
