"""From the paths that a user names to sources."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from gddne.runtime.classes import class_name
from gddne.runtime.cutout_names import ANGLE
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, natural_key
from gddne.runtime.model.card import PRECISIONS, variant_path
from gddne.runtime.sources.cutouts import CutoutSource, find_cutouts
from gddne.runtime.sources.source import Source, SpriteNeeds

PART_OF_A_CAPTURE = re.compile(f"el{ANGLE}|unposed", re.IGNORECASE)
REMEDY = "A source is a model, a folder of one class's cut-outs, or a folder of those."


def _capture_of(cutout: Path, top: Path) -> Path:
    folder = cutout.parent
    return folder.parent if folder != top and PART_OF_A_CAPTURE.fullmatch(folder.name) else folder


def _expand(path: Path) -> Iterator[Path]:
    """The models and the class folders that a path stands for."""
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise GddneError(path, "there is no such model or folder", REMEDY)
    models = [entry for entry in entries(path) if entry.suffix == ".onnx"]
    cutouts = [] if models else find_cutouts(path)
    captures = {_capture_of(file, path) for file in cutouts}
    if path in captures:
        if folder := min(captures - {path}, default=None):
            cause = f"it has both images and the folder {folder.name}, so its classes are unclear"
            raise GddneError(path, cause, "Move its loose images into a folder, or away.")
        yield path
        return
    found = list(models)
    for child in filter(Path.is_dir, entries(path)):
        nested = [entry for entry in entries(child) if entry.suffix == ".onnx"]
        found += nested or ([child] if find_cutouts(child) else [])
    if not found:
        raise GddneError(path, "it holds no models and no cut-outs", REMEDY)
    yield from found


def find_sources(paths: Iterable[Path], needs: SpriteNeeds) -> list[Source]:
    found = list(dict.fromkeys(each.absolute() for path in paths for each in _expand(Path(path))))
    # `models/*.onnx` names the variants too.
    variants = {variant_path(path, kind) for path in found for kind in PRECISIONS[1:]}
    sources: list[Source] = []
    for path in (path for path in found if path not in variants):
        if path.is_file():
            from gddne.runtime.sources.model import ModelSource  # onnxruntime is slow to import

            sources.append(ModelSource(path, needs))
            continue
        name = class_name(path.resolve().name if path.name == ".." else path.name, path)
        files = sorted(find_cutouts(path), key=lambda file: natural_key(_capture_of(file, path)))
        for folder, group in groupby(files, partial(_capture_of, top=path)):
            sources.append(CutoutSource(name, folder, list(group), needs))
    if not sources:
        raise GddneError("SOURCE", "none was given", REMEDY)
    return sorted(sources, key=lambda source: natural_key(source.name))
