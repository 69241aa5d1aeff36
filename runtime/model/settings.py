"""The settings that both generators share."""

from dataclasses import dataclass

import click

from gddne.runtime.settings import Settings, setting

DEVICES = click.Choice(["auto", "cpu", "cuda"])


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Where and how exactly a model runs."""

    device: str = setting("auto", DEVICES, "Where the network runs; auto takes a GPU if it can.")
    precision: str = setting(
        "auto",
        click.Choice(["auto", "fp32", "fp16", "int8"]),
        "Which variant of a model runs; auto takes the fastest that is right on the device.",
    )
    seed: int = setting(0, click.IntRange(0, 2**63 - 1), "Decides everything that is random.")
