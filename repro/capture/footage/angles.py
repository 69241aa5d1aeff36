"""Angles that the user's files state: in their names, or in a `views.csv`."""

import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from gddne.runtime.cutout_names import ANGLE, WORD_START
from gddne.runtime.errors import GddneError
from gddne.runtime.tables import number_of, read_table

Pose = tuple[float | None, float | None]  # azimuth and elevation in degrees, where stated

TABLE_COLUMNS = ("file", "azimuth", "elevation")


def tagged_angle(tag: str, name: str) -> float | None:
    """The 12.5 of `az012.5.jpg`, or the 15 of `mug_el15.mp4`."""
    match = re.search(rf"{WORD_START}{tag}({ANGLE})", name, re.IGNORECASE)
    return float(match[1]) if match else None


def poses_from_names(folder: Path, files: Sequence[Path], pattern: str) -> dict[Path, Pose]:
    """Read a `--names` pattern, with or without a suffix, against the end of each path."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    if not fields or len(fields) > len(set(fields) & {"azimuth", "elevation", "polar"}):
        raise GddneError(
            "--names",
            f"{pattern!r} must hold {{azimuth}}, {{elevation}} or {{polar}}, each at most once",
            "For shot_15_030.jpg, pass 'shot_{elevation}_{azimuth}'.",
        )
    pieces = [
        rf"(?<![\d.])(?P<{piece[1:-1]}>{ANGLE})"
        if re.fullmatch(r"\{.*\}", piece)
        else ("[^/]*?" if piece.startswith("*") else re.escape(piece))
        for piece in re.split(r"(\{.*?\}|\*+)", pattern)
    ]
    expression = re.compile(rf"(?:^|/){''.join(pieces)}(?:\.[a-z]\w*)?$", re.IGNORECASE)
    poses: dict[Path, Pose] = {}
    for path in files:
        match = expression.search(path.relative_to(folder).as_posix())
        if not match:
            raise GddneError(
                path, f"its name does not match {pattern!r}", "Mend --names, or move the file away."
            )
        angle = {field: float(text) for field, text in match.groupdict().items()}
        elevation = 90 - angle["polar"] if "polar" in angle else angle.get("elevation")
        poses[path] = angle.get("azimuth"), elevation
    return poses


def poses_from_table(table: Path, files: Sequence[Path]) -> dict[Path, Pose]:
    """Read a `views.csv`, as typed or as a spreadsheet saves it."""
    by_name = {_comparable(path.relative_to(table.parent).as_posix()): path for path in files}
    poses: dict[Path, Pose] = {}
    for line, row in read_table(table, TABLE_COLUMNS):
        path = by_name.get(_comparable(row["file"]))
        if path is None or path in poses:
            fault = "is listed twice" if path else "is not a photo or video in this folder"
            raise GddneError(table, f"line {line}: {row['file']!r} {fault}", "Mend that line.")
        poses[path] = _angle(table, line, row["azimuth"]), _angle(table, line, row["elevation"])
    if not poses:
        raise GddneError(table, "it lists no file", "Add a line for each photo, or remove it.")
    return poses


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def _angle(table: Path, line: int, text: str) -> float | None:
    if not text:
        return None
    try:
        angle = number_of(text.rstrip("°"))
    except ValueError:
        angle = math.nan
    if not math.isfinite(angle):
        raise GddneError(table, f"line {line}: {text!r} is not an angle", "Write it in degrees.")
    return angle
