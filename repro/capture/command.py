"""`repro capture`."""

from pathlib import Path
from typing import Any

import click

from gddne.repro.capture.settings import CaptureSettings
from gddne.runtime.model.settings import DEVICES
from gddne.runtime.settings import PATH, options


@click.command("capture")
@click.argument("folder", type=PATH)
@click.option("--out", type=PATH, default="views.h5", show_default=True, help="The views to write.")
@click.option("--cutouts", type=PATH, help="Also write full-resolution RGBA cut-outs here.")
@click.option(
    "--mattes",
    type=PATH,
    help="Write each frame's matte here. Mattes that you correct or add there are used as they"
    " are.",
)
@click.option("--name", help="The class, if that is not FOLDER's name.")
@click.option("--device", type=DEVICES, default="auto", help="Where SAM runs.")
@options(CaptureSettings)
def capture_command(
    folder: Path,
    out: Path,
    cutouts: Path | None,
    mattes: Path | None,
    name: str | None,
    device: str,
    **flags: Any,
) -> None:
    """Cut the object out of the videos or photos in FOLDER.

    A turntable's turn gives views to train on. A hand-held clip or loose photos give cut-outs.

    \b
    repro capture mug                        mug/el15.mp4, mug/el40.mp4, ...
    repro capture mug --rings 15,40          videos under any names, in file order
    repro capture mug --point 410,300        if it asks which thing is the object
    repro capture mug --cutouts cutouts/mug
    """
    from gddne.repro.capture.stage import capture

    capture(folder, out, CaptureSettings.from_flags(flags), cutouts, mattes, name, device)
