"""From a dataset and real photos to the report and its page."""

from pathlib import Path
from typing import Any

import numpy as np

from gddne.repro.check.advice import advice
from gddne.repro.check.page import write_page
from gddne.repro.check.photos import PhotoSet, is_real, real_photos, split_of
from gddne.repro.detect.scoring import Cause, ClassScore, score_class
from gddne.runtime.classes import CLASS_LIST, read_classes
from gddne.runtime.console import progress, say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_json
from gddne.runtime.images import image_size_wh, usual_size
from gddne.runtime.jobs.folder import RECORD
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.split import without_lookalikes
from gddne.runtime.photos.varied import evenly

PAGE = "check.html"
MOST_SCORED = 300  # real photos


def check_dataset(
    dataset: Path, real: Path | None = None, page: Path | None = None, device: str = "auto"
) -> dict[str, Any]:
    """Write the page, by default into the dataset, and return its numbers.

    Without `real`, the real photos are those of the dataset's validation split, if it has any.
    """
    dataset, page = Path(dataset), Path(page or Path(dataset, PAGE))
    if page.suffix.lower() not in (".html", ".htm"):
        raise GddneError(page, "it is not the name of a web page", "End it in .html.")
    if not (training := split_of(dataset, "train")):
        cause = "it has no labelled images in images/train"
        raise GddneError(dataset, cause, "Name a finished dataset, such as project/dataset.")
    names = (name for photo in training if photo.annotation for name in photo.annotation.classes)
    listed = read_classes(dataset / CLASS_LIST) if (dataset / CLASS_LIST).exists() else []
    ours = PhotoSet(training, tuple(dict.fromkeys([*listed, *names])))
    if real:
        theirs = PhotoSet(real_photos(Path(real), ours.classes), ours.classes)
    else:
        theirs = PhotoSet(list(filter(is_real, split_of(dataset, "val"))), ours.classes)
    report: dict[str, Any] = {
        "dataset": ours.numbers() | {"real_images": sum(map(is_real, training))},
        "real": theirs.numbers() if theirs.photos else None,
    }
    checked = [photo for photo in theirs.photos if photo.annotation and not photo.is_model_labelled]
    if any(photo.is_model_labelled for photo in theirs.photos):
        checked = [photo for photo in checked if photo.labels]  # the model found nothing in these
    scored = PhotoSet(evenly(checked, MOST_SCORED), ours.classes)
    scores = _scores(ours, scored, device) if any(photo.labels for photo in checked) else {}
    report["probe"] = _probe_numbers(scores, ours, scored) if scores else None
    record = read_json(dataset / RECORD) if (dataset / RECORD).exists() else {}
    report["advice"] = list(advice(report, record.get("settings", {}).get("scale")))
    write_page(page, dataset.resolve().name, report, (ours, theirs), scored, scores)
    say(f"Page: {page}")
    return report


def _scores(ours: PhotoSet, real: PhotoSet, device: str) -> dict[str, ClassScore]:
    from gddne.repro.detect import probe as detect  # this brings torch

    like_wh = usual_size(image_size_wh(photo.path) for photo in real.photos)
    probe = detect.Probe(len(ours.classes), like_wh, device)
    some = evenly(ours.photos, detect.scenes_needed(len(ours.classes)))
    probe.learn([probe.example_of(photo, ours.classes) for photo in progress(some, "scenes")])
    truths, found = [], []
    for photo in progress(real.photos, "real photos"):
        size_wh = image_size_wh(photo.path)
        truths.append(real.labels(photo, size_wh))
        found.append(probe.detect(probe.example_of(photo, real.classes), size_wh))
    scores = {name: score_class(n, truths, found) for n, name in enumerate(ours.classes)}
    return {name: score for name, score in scores.items() if score}


def _probe_numbers(scores: dict[str, ClassScore], ours: PhotoSet, real: PhotoSet) -> dict[str, Any]:
    tested, trained = (
        list(map(Photo, paths, file_digests(paths)))
        for paths in ([p.path for p in real.photos], [p.path for p in ours.photos if is_real(p)])
    )
    by_class = {
        name: {
            "ap50": round(score.ap, 1),
            "objects": score.objects,
            "missed": len(score.misses),
            "false_hits": {
                cause.name.lower(): sum(hit.cause == cause for hit in score.false_hits)
                for cause in Cause
            },
        }
        for name, score in scores.items()
    }
    return {
        "map50": round(float(np.mean([score.ap for score in scores.values()])), 1),
        "photos": len(tested),
        "photos_like_training": len(tested) - len(without_lookalikes(tested, trained)),
        "classes": by_class,
    }


def summary(report: dict[str, Any]) -> str:
    lines = [f"- {line}" for line in report["advice"]]
    if probe := report["probe"]:
        each = ", ".join(f"{name} {own['ap50']:.0f}" for name, own in probe["classes"].items())
        lines.insert(0, f"The probe scores {probe['map50']} mAP50: {each}.")
    return "\n".join(lines)
