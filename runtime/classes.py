"""Class names, and the order that gives them their ids."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gddne.runtime.errors import GddneError
from gddne.runtime.files import natural_key, read_text, read_yaml, write_file

CLASS_LIST = "classes.txt"


def class_name(name: str, origin: Path) -> str:
    """The name, checked and normalised, since macOS stores accents apart from their letters."""
    name = unicodedata.normalize("NFC", name.replace("\N{NO-BREAK SPACE}", " ").strip())
    if not name or any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in name):
        raise GddneError(origin, f"{name!r} cannot be a class's name", "Use printable text.")
    return name


def loose_name(name: str) -> str:
    """A form that is the same for Soup Can, soup-can and soup_can."""
    return re.sub(r"[\s_-]+", " ", name.casefold())


def matching_class(name: str, classes: Sequence[str], origin: Path | str) -> str | None:
    """The one of `classes` that has this name or, failing that, this name in another spelling."""
    if name in classes:
        return name
    found = [each for each in classes if loose_name(each) == loose_name(name)]
    if len(found) > 1:
        cause = f"{name} could be the class {found[0]} or {found[1]}"
        raise GddneError(origin, cause, "Spell it as one of them.")
    return found[0] if found else None


def listed_spellings(names: Iterable[str], fixed: Sequence[str]) -> dict[str, str]:
    """Each source's name as a list of classes spells it. A name that is not listed stays."""
    names = set(names)
    free = [name for name in fixed if name not in names]
    return {
        name: name if name in fixed else matching_class(name, free, "--classes") or name
        for name in names
    }


def read_classes(path: Path) -> list[str]:
    """From a file with one name on each line, or from the `names` of a data.yaml."""
    names: Any
    if path.suffix.lower() not in (".yaml", ".yml"):
        names = read_text(path).strip().splitlines()
    else:
        saved = read_yaml(path)
        names = saved.get("names") if isinstance(saved, dict) else saved
        if isinstance(names, dict):
            names = [names.get(str(index)) for index in range(len(names))]
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise GddneError(path, "it has no `names`, numbered from 0", "Mend or replace it.")
    if not names:
        raise GddneError(path, "it names no class", "Mend or replace it.")
    names = [class_name(name, path) for name in names]
    if len(set(names)) < len(names):
        raise GddneError(path, "it names a class twice", "Give each id a name of its own.")
    return names


def order_beside(sources: Iterable[Path]) -> list[str]:
    """The list that `repro build` leaves with its models, so that they keep their ids anywhere."""
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in sources)
    files = [f / CLASS_LIST for f in folders if (f / CLASS_LIST).exists() and any(f.glob("*.onnx"))]
    orders = [read_classes(file) for file in files]
    if odd := [file for file, order in zip(files, orders) if order != orders[0]]:
        raise GddneError(odd[0], f"its order is not that of {files[0]}", "Choose with --classes.")
    return orders[0] if orders else []


def extended(fixed: list[str], names: Iterable[str]) -> list[str]:
    """New names go at the end, so that no id shifts under a detector that is in use."""
    return fixed + sorted({*listed_spellings(names, fixed).values()} - set(fixed), key=natural_key)


def write_classes(folder: Path, names: Iterable[str]) -> None:
    write_file(folder / CLASS_LIST, "".join(f"{name}\n" for name in names))
