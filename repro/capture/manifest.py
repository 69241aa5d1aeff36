"""A manifest: a hidden list of what capture wrote in a folder, to tell that from the user's."""

from pathlib import Path
from typing import Any

from gddne.runtime.errors import check_version
from gddne.runtime.files import read_json, write_json

MANIFEST_VERSION = 1
CUTOUT_MANIFEST = ".gddne-cutouts.json"
MATTE_MANIFEST = ".gddne-mattes.json"


def read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    manifest = read_json(path)
    check_version(path, manifest.get("format_version"), MANIFEST_VERSION)
    return dict(manifest.get("files", {}))


def write_manifest(path: Path, files: dict[str, Any]) -> None:
    write_json(path, {"format_version": MANIFEST_VERSION, "files": dict(sorted(files.items()))})
