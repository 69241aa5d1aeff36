"""`repro label`: boxes for a person to correct, and the frames on which that helps most."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gddne.repro.camera.frames import CameraFrame, Footage
from gddne.repro.camera.products import Products
from gddne.repro.project.record import LABELLER_PHOTOS, LastBuild
from gddne.runtime.classes import CLASS_LIST, read_classes
from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import check_apart, entries, name_key, write_file
from gddne.runtime.images import encode_image, image_size_wh, read_image
from gddne.runtime.jobs.preview import PREVIEW, write_preview
from gddne.runtime.labels.coco import write_coco
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.label_studio import write_label_studio
from gddne.runtime.photos.clips import QUALITY
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

ALL, FIRST, FIRST_COUNT = "all", "correct-first", 10
COCO_FILE = "annotations/instances_default.json"  # where CVAT looks in an archive
SHOWN_BY_BROWSERS = (".jpg", ".jpeg", ".png")


class Prelabelled(NamedTuple):
    frame: CameraFrame
    sure: ImageLabels  # under the name of its copy, and in the pixels of the whole photo
    doubt: float


def label_footage(
    project: Path, footage: Path, out: Path, settings: SceneSettings | None = None
) -> Path:
    """Find a project's products in every photo of `footage`, and in varied frames of its clips.

    Of `settings` it uses the device and the folders. Those not given are the last build's.
    """
    project, out = Path(project), Path(out)
    last, camera = LastBuild.of(project), Footage(Path(footage))
    check_apart(out, Path(footage))
    if out.exists() and entries(out):  # they may be corrected labels
        raise GddneError(out, "it is not empty", "Choose a new or empty --out.")
    settings = _with_recorded_photos(settings or SceneSettings(), last)
    classes = read_classes(project / CLASS_LIST)
    known = Photos(classes, settings, Style(background="black")).real["train"]
    from gddne.repro.camera.learn import FrameLabeller  # this brings torch

    with tempfile.TemporaryDirectory() as scratch:
        picked = camera.pick(Path(scratch, "clips"))
        products = Products(last.cutouts(project), classes, settings, last.path("matting_weights"))
        labeller = FrameLabeller(products, known, picked, Path(scratch))
        frames = list(dict.fromkeys([*camera.photos, *picked]))
        labelled = []
        for frame, name in zip(progress(frames, "labelling"), _copy_names(frames)):
            labels = labeller.labels(frame, size_wh := image_size_wh(frame.path))
            sure = tuple(replace(label, mask=None) for label in labels if not label.crowd)
            annotation = ImageLabels(name, size_wh, sure, tuple(classes))
            labelled.append(Prelabelled(frame, annotation, _doubt(labels)))
        _write(out, labelled, classes)
    count = sum(len(each.sure.labels) for each in labelled)
    say(f"{count:,} model-made labels on {len(labelled):,} frames: {out / ALL}")
    say(f"The frames most worth correcting: {out / FIRST}\nPreview: {out / PREVIEW}")
    return out


def _with_recorded_photos(settings: SceneSettings, last: LastBuild) -> SceneSettings:
    unset = [name for name in LABELLER_PHOTOS if getattr(settings, name) is None]
    recorded: dict[str, Any] = {name: last.path(name) for name in unset}
    return replace(settings, **recorded)


def _copy_names(frames: Sequence[CameraFrame]) -> list[str]:
    """In one folder, and with distinct stems, by which the tools' exports name their files."""
    names: dict[str, str] = {}
    for frame in frames:
        stem, _, suffix = frame.name.replace("/", "-").rpartition(".")
        while name_key(stem) in names:
            stem += "+"
        names[name_key(stem)] = f"{stem}.{suffix if _is_copied(frame) else 'jpg'}"
    return list(names.values())


def _is_copied(frame: CameraFrame) -> bool:
    return frame.path.suffix.lower() in SHOWN_BY_BROWSERS


def _doubt(labels: Sequence[Label]) -> float:
    """A doubtful box counts by its score. Of sure ones, few are wrong."""
    return sum(label.score or 0 for label in labels if label.crowd)


def most_worth_correcting(labelled: Sequence[Prelabelled]) -> list[Prelabelled]:
    """The most doubtful of each stretch of the footage, since neighbours teach the same."""
    stretches = np.array_split(range(len(labelled)), min(FIRST_COUNT, len(labelled)))
    return [max((labelled[n] for n in each), key=lambda one: one.doubt) for each in stretches]


def _write(out: Path, labelled: Sequence[Prelabelled], classes: Sequence[str]) -> None:
    for folder, some in ((ALL, labelled), (FIRST, most_worth_correcting(labelled))):
        for frame, sure, _ in some:
            if _is_copied(frame):
                content = frame.path.read_bytes()
            else:
                content = encode_image(read_image(frame.path), ".jpg", QUALITY)
            write_file(out / folder / "images" / sure.file_name, content)
        images = [each.sure for each in some]
        write_coco(out / folder / COCO_FILE, images, classes)
        write_label_studio(out / folder, images, classes, f"{folder}/images")
    write_preview(out, [(each.frame.path, each.sure) for each in labelled])
