"""`repro build`: every stage for every class, redoing only what has changed.

Each capture and each run is kept under a digest of all that went into it, so what is unchanged is
found again, and an earlier run is never overwritten.
"""

import os
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from gddne.repro.camera.frames import Footage
from gddne.repro.camera.products import Products
from gddne.repro.camera.stage import CUTOUTS, FRAMES, camera_folder, matched_style
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.project.captures import (
    CAPTURES,
    WORK_NAME,
    StoredCapture,
    capture_all,
    find_captures,
)
from gddne.repro.project.models import (
    MODELS,
    ModelFiles,
    lacks_shape,
    model_of,
    models_in,
    retire_models,
)
from gddne.repro.project.record import LABELLER_PHOTOS, LastBuild
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.classes import CLASS_LIST, extended, read_classes, write_classes
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import check_apart, entries, locked
from gddne.runtime.jobs.folder import is_free_for
from gddne.runtime.jobs.scenes import identity_of, write_dataset
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.scenes.inputs import Inputs, per_class
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

SHARE_ON_FRAMES = 0.6  # of the scenes, with a camera
YOLO_TASKS = {  # by format, with the weights to start from
    "yolo": ("detect", "yolo11n.pt"),
    "yolo-seg": ("segment", "yolo11n-seg.pt"),
    "yolo-obb": ("obb", "yolo11n-obb.pt"),
}


@dataclass(frozen=True)
class Recipe:
    """The settings of every stage."""

    scenes: SceneSettings
    source: str = "auto"  # or "model", or "cutouts", which skips training
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    style: Style = field(default_factory=Style)
    job: Job = field(default_factory=Job)
    output: Output = field(default_factory=lambda: Output(("coco", "yolo")))
    camera: Path | None = None  # unlabelled photos or clips of the place
    chosen: Collection[str] = ()  # settings that `camera` leaves alone even at their defaults


def _class_order(out: Path, given: Path | None, captures: list[StoredCapture]) -> list[str]:
    kept = read_classes(out / CLASS_LIST) if (out / CLASS_LIST).exists() else []
    fixed = read_classes(given) if given else []
    if given and kept[: len(fixed)] != fixed[: len(kept)]:
        cause = f"its order is not that of {out / CLASS_LIST}, so ids would shift"
        raise GddneError(given, cause, "Keep that order, or delete that file to renumber.")
    return extended(max(kept, fixed, key=len), (capture.name for capture in captures))


def _check_ours(out: Path, footage: Path, classes: list[str]) -> None:
    """Refuse a project whose folders hold the user's own files."""
    remedy, works, models = "Choose another --out.", out / CAPTURES, out / MODELS
    if footage.resolve().is_relative_to(works.resolve()):
        raise GddneError(out, f"its results would go into {works}, among the footage", remedy)
    found = entries(works) if works.is_dir() else []
    if found and not any(WORK_NAME.fullmatch(path.name) for path in found):
        raise GddneError(works, "it has files that gddne did not write", remedy)
    if (models / CLASS_LIST).exists() and not models_in(out):
        kept = read_classes(models / CLASS_LIST)
        if kept != classes[: len(kept)]:
            raise GddneError(models / CLASS_LIST, "it lists other models' classes", remedy)


def _sources(capture: StoredCapture, out: Path, recipe: Recipe) -> list[Path]:
    if recipe.source != "cutouts" and capture.views.exists():
        model = model_of(capture, out, recipe.train)
        is_chosen = recipe.source == "model" or recipe.train.solver not in (None, "fast")
        if is_chosen or not lacks_shape(model, capture):
            return [model, *capture.unposed()]
        say(f"{capture.stem} has no shape, so its cut-outs are pasted: they are sharper.")
    return [capture.cutouts.parent]


def _open_camera(recipe: Recipe, out: Path) -> tuple[Footage | None, Recipe]:
    """Backgrounds among the camera's footage are used only once they have their labels."""
    if not recipe.camera:
        return None, recipe
    check_apart(out, camera := Path(recipe.camera))
    backgrounds = recipe.scenes.backgrounds
    if backgrounds and backgrounds.resolve().is_relative_to(camera.resolve()):
        recipe = replace(recipe, scenes=replace(recipe.scenes, backgrounds=None))
    elif backgrounds and camera.resolve().is_relative_to(backgrounds.resolve()):
        cause = f"it lies in {backgrounds}, so its products would be taught as background"
        raise GddneError(camera, cause, "Move it out of the --backgrounds folder.")
    return Footage(camera), recipe


def _labelled_frames(
    camera: Footage, recipe: Recipe, stored: list[StoredCapture], photos: Photos, out: Path
) -> Path:
    cutouts = [capture.cutouts.parent for capture in stored]
    products = Products(cutouts, photos.classes, recipe.scenes, recipe.capture.matting_weights)
    return camera_folder(camera, products, photos, out)


def _inputs_like(folder: Path, sources: list[Path], recipe: Recipe, classes: list[str]) -> Inputs:
    """With the frames, the cut-outs and the settings of a camera's `folder`."""
    style, scenes = matched_style(recipe.style, recipe.chosen, folder), recipe.scenes
    if "real_share" not in recipe.chosen and scenes.real_share == SceneSettings().real_share:
        scenes = replace(scenes, real_share=SHARE_ON_FRAMES)
    photos = Photos(classes, scenes, style, folder / FRAMES)
    has_cutouts = any((folder / CUTOUTS).glob("*/*.png")) and not style.needs_shots
    return Inputs(sources, scenes, style, photos, folder / CUTOUTS if has_cutouts else None)


def build(captures: Path, out: Path, recipe: Recipe) -> Path:
    """Return the dataset: `out`/dataset, or dataset-2 and so on once something has changed."""
    footage, out = Path(captures), Path(out)
    check_apart(out, footage, *entries(footage))
    stored = find_captures(footage, out, recipe.capture)
    classes = _class_order(out, recipe.scenes.classes, stored)
    _check_ours(out, footage, classes)
    for capture in stored if recipe.source != "cutouts" else ():
        ModelFiles(out, capture.stem).check_ours()
    # Bad backgrounds, labels or class names show now, not after the training.
    camera, recipe = _open_camera(recipe, out)
    can_wait = camera and not recipe.scenes.backgrounds and recipe.style.background == "scene"
    style = replace(recipe.style, background="black") if can_wait else recipe.style
    photos = Photos(classes, recipe.scenes, style)
    check_apart(out, *photos.folders)
    for setting in ("class_weights", "real_sizes", "tints", "front"):
        per_class(recipe.style, setting, classes)
    with locked(out / ".lock"):
        capture_all(footage, stored, recipe.train.device)
        write_classes(out, classes)
        retire_models(out, stored)
        sources = [source for capture in stored for source in _sources(capture, out, recipe)]
        if models_in(out):
            write_classes(out / MODELS, classes)
        if frames := camera and _labelled_frames(camera, recipe, stored, photos, out):
            inputs = _inputs_like(frames, sources, recipe, classes)
        else:
            inputs = Inputs(sources, recipe.scenes, recipe.style, photos)
        identity = identity_of(inputs, recipe.output)
        places = (out / ("dataset" if number == 1 else f"dataset-{number}") for number in count(1))
        dataset = next(place for place in places if is_free_for(place, identity))
        write_dataset(inputs, dataset, recipe.job, recipe.output)
        works = {capture.stem: capture.work.name for capture in stored}
        given = {name: getattr(recipe.scenes, name) for name in LABELLER_PHOTOS}
        given["matting_weights"] = recipe.capture.matting_weights
        paths = {name: str(path.resolve()) for name, path in given.items() if path}
        LastBuild(works, dataset.name, frames.name if frames else "", paths).save(out)
    if (dataset / "data.yaml").exists() and (dataset / "images/val").exists():
        task, start = next(YOLO_TASKS[name] for name in recipe.output.format if name in YOLO_TASKS)
        data = f"data={dataset.resolve() / 'data.yaml'}"
        data = f'"{data}"' if os.name == "nt" else shlex.quote(data)
        size = -(-max(inputs.style.size) // 32) * 32
        command = f"yolo {task} train {data} model={start} imgsz={size} fliplr=0.0"
        say(f"Train a detector, after `pip install ultralytics`:\n  {command}")
    return dataset
