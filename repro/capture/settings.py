"""What a user can tell `repro capture`. Every guess that it makes has a flag here."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.settings import PATH, Number, Settings, Several, flag, setting

SETTINGS_FILES = ("capture.yaml", "capture.yml")
MOST_PIXELS = 10**6
NO_HINT: dict[str, Any] = dict.fromkeys(("point", "box", "hint_photo"))
PER_RING = ("turn_seconds", "turn_starts", "phases", "directions", "zooms")


@dataclass(frozen=True)
class CaptureSettings(Settings):
    """How footage is read and matted."""

    section = "Capture"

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
    unposed: bool = setting(False, click.BOOL, "Do not look for a turn: cut-outs only.")
    matting: str = setting(
        "auto",
        click.Choice(["auto", "learned", "colour"]),
        "auto: SAM 2.1 sees some frames, and colour and motion fill in the rest. learned: it sees"
        " every frame. colour: no model and no download, for a plain backdrop only.",
    )
    matting_weights: Path | None = setting(
        None, PATH, "A folder with SAM 2.1's files, to use instead of downloading them."
    )
    point: tuple[float, ...] | None = setting(
        None,
        Several(Number(0, MOST_PIXELS), count=2, name="x,y"),
        "A pixel on the object in the first photo, if capture cannot tell which thing is meant.",
    )
    box: tuple[float, ...] | None = setting(
        None,
        Several(Number(0, MOST_PIXELS), count=4, name="x,y,w,h"),
        "A box around the whole object in the first photo, in pixels from its top left corner.",
    )
    hint_photo: str | None = setting(
        None, click.STRING, "The photo that --point or --box is in, if that is not the first."
    )
    backdrop: str = setting(
        "auto",
        click.Choice(["auto", "white", "green", "blue", "black"]),
        "For --matting colour: the backdrop's colour, if something else fills the frame's edge.",
    )
    disc: str = setting(
        "auto",
        click.Choice(["auto", "yes", "no"]),
        "Whether a round base is the turntable's disc or a stand, and not part of the object.",
    )
    ring_frames: int = setting(240, click.IntRange(18, 3600), "Most frames to use of one video.")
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
        False, click.BOOL, "Keep frames that look blurred, cut off, badly matted or out of turn."
    )

    def for_folder(self, folder: Path) -> Self:
        """With the changes that a capture folder's own capture.yaml asks for."""
        if not (file := settings_file(folder)):
            return self
        own = self.from_file(file)
        if own.keys() & {"point", "box"}:  # one hint replaces another whole
            own = NO_HINT | own
        if own.get("matting_weights"):
            own["matting_weights"] = folder / Path(own["matting_weights"]).expanduser()
        return replace(self, **own)

    def for_all_in(self, folder: Path, has_own_footage: bool = False) -> Self:
        """With the changes that `folder` makes for the captures below it, which exclude a hint."""
        changed, hint = self.for_folder(folder), {name: getattr(self, name) for name in NO_HINT}
        if not has_own_footage and changed != replace(changed, **hint):
            cause = "it has a hint, but is in the folder of no one capture"
            remedy = "Move the hint to the capture.yaml of the capture that it is for."
            raise GddneError(settings_file(folder) or folder, cause, remedy)
        return replace(changed, **hint)

    def identity(self) -> dict[str, Any]:
        """What a project compares to reuse a capture. A default matting or hint is left out."""
        unsaid = (NO_HINT | {"matting": "auto"}).items()
        saved = {name: value for name, value in self.saved().items() if name != "matting_weights"}
        return dict(item for item in saved.items() if item not in unsaid)

    def check_hint(self) -> None:
        if self.point and self.box:
            raise GddneError("--point", "it cannot be given with --box", "Keep one of them.")
        if self.box and min(self.box[2:]) < 1:
            raise GddneError("--box", "it has no area", "Give its left, top, width and height.")
        if self.hint_photo and not (self.point or self.box):
            raise GddneError("--hint-photo", "it needs --point or --box", "Pass one of them too.")
        if self.matting == "colour" and (self.point or self.box):
            cause = "it takes the one thing before a plain backdrop, and has no use for a hint"
            raise GddneError("--matting colour", cause, "Leave out the hint, or this flag.")

    def check_ring_count(self, rings: int) -> None:
        for name in PER_RING:
            values = getattr(self, name)
            if values and len(values) not in (1, rings):
                raise GddneError(
                    flag(name),
                    f"it has {len(values)} values for {rings} rings",
                    "Give one value for all, or one for each ring in the order printed above.",
                )


def settings_file(folder: Path) -> Path | None:
    from gddne.runtime.files import entries

    files = [path for path in entries(folder) if path.name.lower() in SETTINGS_FILES]
    if len(files) > 1:
        raise GddneError(files[1], f"{files[0].name} holds settings too", "Keep one of them.")
    return files[0] if files else None


def ring_value[T](values: tuple[T, ...] | None, ring: int) -> T | None:
    """One ring's value of a flag that takes one for each ring, or one for all."""
    return values[ring % len(values)] if values else None
