"""`repro build --camera`: model-labelled frames and a settings file, kept in the project."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import yaml

from gddne.repro.camera.cutouts import write_cutouts
from gddne.repro.camera.frames import CameraFrame, Footage, are_copies
from gddne.repro.camera.products import Products
from gddne.repro.camera.style import (
    picture_settings,
    scene_size,
    size_settings,
    sizes_by_class,
    view_settings,
)
from gddne.repro.memory import release_memory
from gddne.repro.project.captures import DONE
from gddne.repro.project.record import CAMERA, mark_done
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, find_files, write_file
from gddne.runtime.images import image_size_wh, reduced, usual_size
from gddne.runtime.jobs.preview import PREVIEW, write_preview
from gddne.runtime.labels.coco import write_coco
from gddne.runtime.photos.clips import QUALITY
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.split import without_lookalikes
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.style import Style

LABELLER_VERSION = "4"  # raised whenever the same inputs come to give other labels
FRAMES, CUTOUTS, SETTINGS = "frames", "cutouts", "settings.yaml"
SIZES = {"scale", "real_sizes"}  # the rest of what `size_settings` gives follows from these


def camera_folder(footage: Footage, products: Products, photos: Photos, project: Path) -> Path:
    """Label the frames, unless the project has that done."""
    settings = products.settings
    inputs = [*products.sources, *filter(None, [settings.distractors])]
    files = [file for path in inputs for file in (find_files(path) if path.is_dir() else [path])]
    given = [sorted(p.labelled_digest for p in some) for some in photos.real.values()]
    named = json.dumps([products.classes, given, photos.digests.get("backgrounds")])
    key = digest(LABELLER_VERSION, named, *file_digests(files + footage.files))
    folder = project / f"{CAMERA}-{key[:8]}"
    if not all((folder / name).exists() for name in (DONE, SETTINGS, FRAMES)):
        for name in (FRAMES, CUTOUTS):
            shutil.rmtree(folder / name, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            frames = _usable(footage, photos, Path(scratch))
            _label_and_measure(frames, products, photos.real["train"], folder, Path(scratch))
        mark_done(folder)
        release_memory()
    return folder


def _usable(footage: Footage, photos: Photos, scratch: Path) -> list[CameraFrame]:
    """Not those that validation shows, nor those that the user has labelled."""
    frames = footage.pick(scratch / "clips")
    paths = [frame.path for frame in frames]
    apart = without_lookalikes(list(map(Photo, paths, file_digests(paths))), photos.real["val"])
    if len(apart) < len(frames):
        say(f"{len(frames) - len(apart)} frames show what a validation photo shows: left out.")
    frames = [frame for frame in frames if frame.path in {photo.path for photo in apart}]
    labelled = [photo.path for photo in photos.real["train"]]
    copies = are_copies([frame.path for frame in frames], labelled)
    frames = [frame for frame, is_copy in zip(frames, copies) if not is_copy]
    if not frames:
        cause = "all its frames are labelled already, or show what validation photos show"
        raise GddneError("--camera", cause, "Film at another time, or leave --camera out.")
    return frames


def _label_and_measure(
    frames: list[CameraFrame], products: Products, known: list[Photo], folder: Path, scratch: Path
) -> None:
    from gddne.repro.camera.learn import FrameLabeller  # this brings torch

    classes = tuple(products.classes)
    labeller = FrameLabeller(products, known, frames, scratch)
    size_wh = scene_size(usual_size(image_size_wh(frame.path) for frame in frames))
    annotations = []
    for number, frame in enumerate(frames, 1):
        image = frame.read()
        labels = tuple(labeller.labels(frame, (image.shape[1], image.shape[0])))
        scene = Scene(number, "train", image, labels, QUALITY)
        sure = tuple(label for label in labels if not label.crowd)
        scene = replace(scene.with_crowds_painted_out(), labels=sure)
        write_file(folder / FRAMES / scene.file_name, scene.jpeg)
        annotations.append(scene.annotation(classes))
    write_coco(folder / FRAMES / "instances.json", annotations, classes, outlines=True)
    write_cutouts(labeller.sightings, classes, folder / CUTOUTS)
    write_preview(folder, [(folder / FRAMES / each.file_name, each) for each in annotations])
    counts = Counter(label.category for each in annotations for label in each.labels)
    say(f"  {', '.join(f'{counts[n]:,} {name}' for n, name in enumerate(classes))}")
    say(f"  check {folder / PREVIEW}; grey boxes hide what is doubtful")

    labelled = [(each.labels, each.size_wh or size_wh) for each in annotations]
    for photo in known:
        whole = image_size_wh(photo.path)
        labelled.append((tuple(photo.numbered(photo.labels_at(whole), classes)), whole))
    seen = {"size": "{}x{}".format(*size_wh), **size_settings(sizes_by_class(labelled), products)}
    seen |= view_settings(labeller.sightings, classes)
    seen |= picture_settings(reduced(frame.read(), max(size_wh)) for frame in frames)
    flags = {name.replace("_", "-"): value for name, value in seen.items()}
    text = yaml.safe_dump(flags, allow_unicode=True, default_flow_style=None, sort_keys=False)
    write_file(folder / SETTINGS, text)


def matched_style(style: Style, chosen: Collection[str], folder: Path) -> Style:
    """The style with the camera's settings, except where the user has `chosen` or changed one."""
    usual = Style().saved()
    own = {*chosen, *(name for name, value in style.saved().items() if value != usual[name])}
    own |= {*SIZES, "objects", "distractor_count"} if own & SIZES else set()
    own |= {"any_way_up"} if "rotation" in own else set()
    seen = {k: v for k, v in Style.from_file(folder / SETTINGS).items() if k not in own}
    say(f"From {folder / SETTINGS}: {', '.join(seen).replace('_', '-') or 'nothing'}")
    return replace(style, **seen)
