"""A manifest: a hidden list of what capture wrote in a folder, to tell that from the user's."""

from pathlib import Path
from typing import Any

from gddne.runtime.errors import check_version
from gddne.runtime.files import read_json, write_json

FORMAT_VERSION = 1
CUTOUT_LEDGER = ".gddne-cutouts.json"
MATTE_LEDGER = ".gddne-mattes.json"


def read_ledger(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    ledger = read_json(path)
    check_version(path, ledger.get("format_version"), FORMAT_VERSION)
    return dict(ledger.get("files", {}))


def write_ledger(path: Path, files: dict[str, Any]) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, "files": dict(sorted(files.items()))})
