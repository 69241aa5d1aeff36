"""What a user can tell `repro capture`. Every guess that it makes has a flag here."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.settings import Number, Settings, Several, flag, setting

T = TypeVar("T")
PER_RING = ("turn_seconds", "turn_starts", "phases", "directions", "zooms")


@dataclass(frozen=True)
class CaptureSettings(Settings):
    pixels: int = setting(
        128,
        click.Choice([32, 128, 256]),
        "Side of the views in views.h5; 32 is for studying the net.",
    )
    rings: tuple[float, ...] | None = setting(
        None,
        Several(Number(-90, 90)),
        "Camera heights in degrees, in file order: one for each video, or for each equal run of"
        " stills in a flat folder.",
    )
    names: str | None = setting(
        None,
        click.STRING,
        "How file names give angles, such as 'shot_{elevation}_{azimuth}'. {polar} counts down"
        " from overhead, and * matches anything.",
    )
    unposed: bool = setting(False, click.BOOL, "The photos were posed by hand: cut-outs only.")
    backdrop: str = setting(
        "auto",
        click.Choice(["auto", "white", "green", "blue", "black"]),
        "The backdrop's colour, if something else fills most of the frame's edge.",
    )
    disc: str = setting(
        "auto",
        click.Choice(["auto", "yes", "no"]),
        "Whether a round, unchanging base is the turntable's disc, and not part of the object.",
    )
    ring_frames: int = setting(240, click.IntRange(18, 3600), "Most frames to key from one video.")
    turn_seconds: tuple[float, ...] | None = setting(
        None, Several(Number(0.1, 3600)), "Seconds that one turn takes, for each video or for all."
    )
    turn_starts: tuple[float, ...] | None = setting(
        None, Several(Number(0, 3600)), "The second at which the turn to use starts, in each video."
    )
    phases: tuple[float, ...] | None = setting(
        None,
        Several(Number(-360, 360)),
        "Azimuth at which each ring's turntable stood when filming began; 0 if all began alike.",
    )
    directions: tuple[str, ...] | None = setting(
        None,
        Several(click.Choice(["left", "right"])),
        "Which way the object's near side moves in each ring: left or right.",
    )
    zooms: tuple[float, ...] | None = setting(
        None,
        Several(Number(0.05, 20)),
        "How large the object appears in each ring, relative to the others; 1 if all are alike.",
    )
    keep_doubtful: bool = setting(
        False, click.BOOL, "Keep frames that look blurred, cut off, badly keyed or out of turn."
    )

    def for_folder(self, folder: Path) -> Self:
        """With the changes that a capture folder's own capture.yaml asks for."""
        own = folder / "capture.yaml"
        return replace(self, **self.from_file(own)) if own.is_file() else self

    def check_ring_count(self, rings: int) -> None:
        for name in PER_RING:
            values = getattr(self, name)
            if values and len(values) not in (1, rings):
                raise GddneError(
                    flag(name),
                    f"it has {len(values)} values for {rings} rings",
                    "Give one value for all, or one for each ring in the order printed above.",
                )


def for_ring(values: tuple[T, ...] | None, ring: int) -> T | None:
    """One ring's value of a flag that takes one for each ring, or one for all."""
    return values[ring % len(values)] if values else None
