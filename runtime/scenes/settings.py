"""What scenes are made from, apart from the objects."""

from dataclasses import dataclass
from pathlib import Path

import click

from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.settings import PATH, Number, setting


@dataclass(frozen=True)
class SceneSettings(ModelSettings):
    """The photos, the classes and the seed from which scenes are made."""

    section = "Inputs"

    backgrounds: Path | None = setting(
        None, PATH, "A video, or a folder of photos and videos, that shows none of the objects."
    )
    distractors: Path | None = setting(None, PATH, "A folder of RGBA cut-outs to leave unlabelled.")
    classes: Path | None = setting(
        None, PATH, "A list of names or a data.yaml that fixes the ids. New names go at the end."
    )
    val: float = setting(0.1, Number(0, 0.9), "Share of the scenes that go to validation.")
    real_val: Path | None = setting(
        None, PATH, "Labelled real photos that become the validation split."
    )
    real_train: Path | None = setting(None, PATH, "Labelled real photos to mix into training.")
    real_share: float = setting(
        0.2, Number(0, 1), "With --real-train: share of the scenes that are built on those photos."
    )
    views: int = setting(1100, click.IntRange(22, 10**6), "Poses to draw from each model.")
    chunk: int = setting(
        100, click.IntRange(1, 10_000), "Scenes in a unit of work, and in a WebDataset shard."
    )
