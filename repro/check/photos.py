"""Reading the two sets that are compared, and counting what they hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gddne.repro.detect.boxes import relative_sizes
from gddne.runtime.console import quiet
from gddne.runtime.errors import GddneError
from gddne.runtime.images import image_size_wh, no_photos_in, usual_size
from gddne.runtime.labels.coco import read_coco
from gddne.runtime.labels.label import Label
from gddne.runtime.photos.find import find_photos, with_classes
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.varied import evenly
from gddne.runtime.scenes.compose import FIRST_REAL_ID

MOST_MEASURED = 2000  # images, from which sizes and occlusion are taken
QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}


def split_of(dataset: Path, split: str) -> list[Photo]:
    """From COCO's file if there is one, which spares reading every image."""
    images, coco = dataset / "images" / split, dataset / f"annotations/instances_{split}.json"
    if coco.exists():
        return [Photo(images / each.file_name, annotation=each) for each in read_coco(coco)]
    with quiet():
        return [p for p in find_photos(images) if p.annotation] if images.is_dir() else []


def is_real(photo: Photo) -> bool:
    """Whether an image of a dataset is a real photo as it came."""
    return photo.path.stem.isdecimal() and int(photo.path.stem) >= FIRST_REAL_ID


def real_photos(folder: Path, classes: Sequence[str]) -> list[Photo]:
    """Those that have labels or, if none has, all."""
    photos = with_classes(find_photos(folder), classes, folder)
    if not photos:
        raise no_photos_in(folder, "Name a folder of photos.")
    labelled = [photo for photo in photos if photo.annotation]
    if labelled and not any(photo.labels for photo in labelled):
        cause = f"it has no label of {', '.join(classes[:5])}"
        raise GddneError(folder, cause, "Classes are matched by name: check the spelling.")
    return labelled or photos


@dataclass(frozen=True)
class PhotoSet:
    photos: list[Photo]
    classes: tuple[str, ...]

    def labels(self, photo: Photo, size_wh: tuple[int, int]) -> list[Label]:
        return photo.numbered(photo.labels_at(size_wh), self.classes)

    def numbers(self) -> dict[str, Any]:
        """Counts, sizes and occlusion by class. A crowd is not counted."""
        counts = Counter(p.name_of(x) for p in self.photos for x in p.labels if not x.crowd)
        shapes, sizes, hidden = [], defaultdict(list), defaultdict[int, list[float]](list)
        for photo in evenly(self.photos, MOST_MEASURED):
            shapes.append(image_size_wh(photo.path))
            labels = [label for label in self.labels(photo, shapes[-1]) if not label.crowd]
            for label, size in zip(labels, relative_sizes(labels, shapes[-1])):
                sizes[label.category].append(size)
                hidden[label.category] += [] if label.visible is None else [1 - label.visible]
        by_class = {
            name: {"objects": counts[name], "size": _spread(sizes[n]), "hidden": _spread(hidden[n])}
            for n, name in enumerate(self.classes)
        }
        return {"images": len(self.photos), "image_size": usual_size(shapes), "classes": by_class}


def _spread(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())).round(3).tolist()))
