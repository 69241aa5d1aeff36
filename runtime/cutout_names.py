"""How a cut-out's file name carries its pose, and which files go with it."""

import re
from pathlib import Path

ANGLE = r"-?\d+(?:\.\d+)?"
WORD_START = r"(?<![^\W\d_])"  # no letter comes before, as one does in towel2
POSE_IN_NAME = re.compile(rf"{WORD_START}el({ANGLE})_az({ANGLE})", re.IGNORECASE)


def posed_name(azimuth: float, elevation: float) -> str:
    return f"el{elevation:02g}_az{azimuth:06.2f}.png"


def pose_of(cutout: Path) -> tuple[float, float] | None:
    """(azimuth, elevation) in degrees, or None for a cut-out whose name gives no pose."""
    match = POSE_IN_NAME.search(cutout.name)
    return (float(match[2]), float(match[1])) if match else None


def shadow_path(cutout: Path) -> Path:
    """8-bit grey, in the cut-out's frame: the share of the light that its shadow takes away."""
    return cutout.with_suffix(".shadow.png")


def shot_path(cutout: Path) -> Path:
    """The untouched photo, in the cut-out's frame."""
    return cutout.with_suffix(".shot.jpg")


def is_companion(path: Path) -> bool:
    return path.name.lower().endswith((".shadow.png", ".shot.jpg"))
