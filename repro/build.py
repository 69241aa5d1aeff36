"""`repro build`: every stage for every class, redoing only what has changed.

Each capture and each run is kept under a digest of all that went into it, so what is unchanged is
found again, and an earlier run is never overwritten.
"""

import glob
import json
import os
import shlex
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from gddne.repro.capture.footage.folders import capture_folders
from gddne.repro.capture.footage.ring import VIDEO_SUFFIXES
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.console import say
from gddne.runtime.cutout_names import pose_of
from gddne.runtime.errors import GddneError
from gddne.runtime.files import (
    check_apart,
    digest,
    entries,
    find_files,
    fingerprint,
    locked,
    read_text,
    write_file,
)
from gddne.runtime.jobs.folder import differences
from gddne.runtime.jobs.scenes import identity_of, write_dataset
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.model.card import PRECISIONS, variant_path
from gddne.runtime.scenes.inputs import Inputs, per_class
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.classes import (
    CLASS_LIST,
    class_name,
    extended,
    read_classes,
    write_classes,
)

DONE = ".done"


@dataclass(frozen=True)
class Recipe:
    """The settings of every stage."""

    scenes: SceneSettings
    source: str = "model"  # or "cutouts", which skips training
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    style: Style = field(default_factory=Style)
    job: Job = field(default_factory=Job)
    output: Output = field(default_factory=lambda: Output(("coco", "yolo")))


@dataclass(frozen=True)
class Shoot:
    """One capture of one class, and where its results go."""

    name: str
    stem: str  # the class, and the side if the class has several
    folder: Path
    work: Path
    settings: CaptureSettings

    @property
    def views(self) -> Path:
        return self.work / "views.h5"

    @property
    def cutouts(self) -> Path:
        return self.work / "cutouts" / self.name

    def unposed(self) -> list[Path]:
        """A source of the photos that were posed by hand, which no model learns."""
        folder = self.work / "unposed" / self.name
        for path in entries(self.cutouts):
            if not pose_of(path) and not (folder / path.name).exists():
                write_file(folder / path.name, path.read_bytes())
        return [folder.parent] if folder.exists() else []


def _shoots(captures: Path, out: Path, settings: CaptureSettings) -> list[Shoot]:
    shoots = []
    for loose in (path for path in entries(captures) if path.suffix.lower() in VIDEO_SUFFIXES):
        raise GddneError(
            loose, "it is in no class's folder", "Move it into one, named as the class."
        )
    for top in (path for path in entries(captures) if path.is_dir()):
        check_apart(out, top)
        name = class_name(top.name, top)
        for folder in capture_folders(top):
            stem = name if folder == top else f"{name}+{folder.name}"
            own = settings if folder == top else settings.for_side_of(top)
            key = digest(fingerprint(folder, find_files(folder)), json.dumps(own.identity()))
            # A capture that has moved into a side's folder is still done.
            same = glob.escape(name) + f"[-+]*{key[:8]}"
            new = out / "captures" / f"{stem}-{key[:8]}"
            works = (w for w in [new, *new.parent.glob(same)] if (w / "cutouts" / name).exists())
            shoots.append(Shoot(name, stem, folder, next(works, new), own))
    if not shoots:
        raise GddneError(captures, "it has no sub-folders", "Give each class a folder in it.")
    if len(shoots) > 1 and (settings.point or settings.box):
        cause = f"a hint is for one capture, and {captures} holds {len(shoots)}"
        remedy = "Put it in that capture's capture.yaml."
        raise GddneError("--box" if settings.box else "--point", cause, remedy)
    return shoots


def _class_order(out: Path, given: Path | None, shoots: list[Shoot]) -> list[str]:
    kept = read_classes(out / CLASS_LIST) if (out / CLASS_LIST).exists() else []
    fixed = read_classes(given) if given else []
    if given and kept[: len(fixed)] != fixed[: len(kept)]:
        cause = f"its order is not that of {out / CLASS_LIST}, so ids would shift"
        raise GddneError(given, cause, "Keep that order, or delete that file to renumber.")
    return extended(max(kept, fixed, key=len), (shoot.name for shoot in shoots))


def _capture_all(captures: Path, shoots: list[Shoot], device: str) -> None:
    failures = []
    for shoot in (shoot for shoot in shoots if not (shoot.work / DONE).exists()):
        try:
            capture(
                shoot.folder, shoot.views, shoot.settings, shoot.cutouts, None, shoot.name, device
            )
            write_file(shoot.work / DONE, "")
        except GddneError as error:
            failures.append(f"\n  {error}")
    if failures:
        cause = f"{len(failures)} of its {len(shoots)} captures failed"
        remedy = "Mend these and run it again. Flags for one capture go in its capture.yaml."
        raise GddneError(captures, cause, remedy + "".join(failures))


def _model(shoot: Shoot, out: Path, settings: TrainSettings) -> Path:
    from gddne.export.stage import export_onnx  # the cut-out source needs no onnx
    from gddne.repro.train.plan import given_settings
    from gddne.repro.train.report import warn_if_poor
    from gddne.repro.train.stage import train

    settings = replace(settings, solver=settings.solver or "fast")
    key = digest(json.dumps(given_settings(settings)))
    run, model = shoot.work / f"run-{key[:8]}", out / "models" / f"{shoot.stem}.onnx"
    origin, run_name = model.with_name(f".{shoot.stem}.origin"), run.relative_to(out).as_posix()
    if not (model.exists() and origin.exists() and origin.read_bytes() == run_name.encode()):
        train(shoot.views, run, settings)
        origin.unlink(missing_ok=True)
        export_onnx(run, model)
        write_file(origin, run_name)
    warn_if_poor(run)
    return model


def _retire_models(out: Path, shoots: list[Shoot]) -> None:
    """Move those of captures that are gone back to their runs, or a renamed class shows twice."""
    for origin in (out / "models").glob(".*.origin"):
        model = origin.with_name(f"{origin.stem[1:]}.onnx")
        if model.stem not in {shoot.stem for shoot in shoots}:
            run = out / read_text(origin)
            run.mkdir(parents=True, exist_ok=True)
            for path in filter(Path.exists, (variant_path(model, kind) for kind in PRECISIONS)):
                path.replace(run / path.name)
            origin.unlink()
            say(f"{model.name} has no capture any more, and is now in {run}")


def _sources(shoot: Shoot, out: Path, recipe: Recipe) -> list[Path]:
    if recipe.source == "model" and shoot.views.exists():
        return [_model(shoot, out, recipe.train), *shoot.unposed()]
    return [shoot.cutouts.parent]


def build(captures: Path, out: Path, recipe: Recipe) -> Path:
    """Return the dataset: `out`/dataset, or dataset-2 and so on once something has changed."""
    captures, out = Path(captures), Path(out)
    shoots = _shoots(captures, out, recipe.capture)
    classes = _class_order(out, recipe.scenes.classes, shoots)
    # Bad backgrounds, labels or class names show now, not after the training.
    photos = Photos(classes, recipe.scenes, recipe.style)
    check_apart(out, *photos.folders)
    for setting in ("class_weights", "real_sizes"):
        per_class(recipe.style, setting, classes)
    with locked(out / ".lock"):
        _capture_all(captures, shoots, recipe.train.device)
        write_classes(out, classes)
        sources = [source for shoot in shoots for source in _sources(shoot, out, recipe)]
        _retire_models(out, shoots)
        if (out / "models").exists():
            write_classes(out / "models", classes)
        inputs = Inputs(sources, recipe.scenes, recipe.style, photos)
        identity = identity_of(inputs, recipe.output)
        places = (out / ("dataset" if number == 1 else f"dataset-{number}") for number in count(1))
        dataset = next(place for place in places if not differences(place, identity))
        write_dataset(inputs, dataset, recipe.job, recipe.output)
    if (dataset / "data.yaml").exists():
        task = "segment" if "yolo-seg" in recipe.output.format else "detect"
        start = "yolo11n-seg.pt" if task == "segment" else "yolo11n.pt"
        data = f"data={dataset.resolve() / 'data.yaml'}"
        data = f'"{data}"' if os.name == "nt" else shlex.quote(data)
        size = -(-max(recipe.style.size) // 32) * 32
        command = f"yolo {task} train {data} model={start} imgsz={size} fliplr=0.0"
        say(f"Train a detector, after `pip install ultralytics`:\n  {command}")
    return dataset
