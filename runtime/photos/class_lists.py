"""Finding the file that says which class each of YOLO's numbers is."""

import re
from pathlib import Path
from typing import NamedTuple

from gddne.runtime.classes import CLASS_LIST, loose_name, read_classes
from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_start, read_yaml

PLAIN_LISTS = (CLASS_LIST, "obj.names", "classes.names", "_darknet.labels")
NAMES_KEY = re.compile(r"""^[\s{]*["']?names["']?\s*:""", re.MULTILINE)


class ClassList(NamedTuple):
    file: Path
    names: tuple[str, ...]
    task: str | None  # pose or segment, if a data.yaml says so


def _lists_in(folder: Path) -> list[Path]:
    yamls = [f for f in sorted(folder.glob("*.[yY]*[mM][lL]")) if NAMES_KEY.search(read_start(f))]
    plain = [folder / name for name in PLAIN_LISTS if (folder / name).is_file()]
    if not (yamls or plain) and (folder / "data.yaml").is_file():
        return [folder / "data.yaml"]  # to be refused: its numbers may mean other classes
    # Other YAML files beside a data.yaml describe other datasets, as a rule.
    return ([f for f in yamls if f.name == "data.yaml"] or yamls) + plain


def class_list_for(labels: Path, highest: Path) -> ClassList | None:
    """The nearest list, from the folder `labels` up to `highest`."""
    folders = [folder for folder in (labels, *labels.parents) if folder.is_relative_to(highest)]
    found = [files for folder in folders if (files := _lists_in(folder))]
    if not found:
        return None
    lists = {file: tuple(read_classes(file)) for file in found[0]}
    file = max(lists, key=lambda each: len(lists[each]))
    for other, names in lists.items():
        if any(loose_name(a) != loose_name(b) for a, b in zip(names, lists[file])):
            cause = f"it and {file.name} number the classes differently"
            raise GddneError(other, cause, "Keep one.")
    yamls = [each for files in found for each in files if each.name not in PLAIN_LISTS]
    # A YAML file further up that has other classes belongs to another set.
    saved = read_yaml(yamls[0]) if yamls and tuple(read_classes(yamls[0])) == lists[file] else {}
    saved = saved if isinstance(saved, dict) else {}
    task = "pose" if "kpt_shape" in saved else saved.get("task")
    return ClassList(file, lists[file], task if task in ("pose", "segment") else None)
