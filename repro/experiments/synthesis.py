"""The experiments of the green-screen slides. Every accuracy is on real photos."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gddne.repro.experiments.classifier import c1_features, gentle_boost
from gddne.repro.experiments.figures import Rows, bars, curves
from gddne.repro.experiments.patches import (
    NOTHING,
    Patches,
    background_patches,
    photo_patches,
    synthetic_patches,
)
from gddne.repro.experiments.study import Study
from gddne.runtime.console import progress
from gddne.runtime.errors import GddneError
from gddne.runtime.files import write_file
from gddne.runtime.photos.find import find_photos
from gddne.runtime.scenes.settings import SceneSettings

FIXED = ("unaltered", "black", "white", "uniform")
WEIGHTS = (0.25, 0.5, 0.75, 1.0)  # the grid for those that the slides call "learnt"


def _features(patches: Patches) -> Patches:
    return {name: c1_features(some) for name, some in patches.items()}


class PatchSets:
    """The captures' cut-outs, and the real photos: a third kept apart, and the rest for testing."""

    def __init__(self, study: Study) -> None:
        self.seed, real = study.settings.seed, study.need("real")
        self.settings = SceneSettings(seed=self.seed, backgrounds=study.need("backgrounds"), val=0)
        self.cutouts = [study.cutouts(path) for path in study.captures]
        self.classes = sorted({path.name for path in self.cutouts})
        photos = find_photos(real, self.classes if len(self.classes) == 1 else None)
        photos = [photo for photo in photos if photo.annotation is not None]
        self.apart_photos = photos[: len(photos) // 3]
        self.apart = _features(photo_patches(self.apart_photos, self.seed))
        self.test = _features(photo_patches(photos[len(photos) // 3 :], self.seed))
        for name in {*self.classes, NOTHING} - (self.apart.keys() & self.test.keys()):
            cause = f"it has too few photos of {name or 'anything but the objects'}"
            raise GddneError(real, cause, "Classes are matched by name: check the spelling.")


def _table(study: Study, component: str) -> Rows:
    sets, count = PatchSets(study), study.settings.scaled(5000, 200)
    negatives = c1_features(background_patches(study.need("backgrounds"), count, sets.seed))

    def accuracies(blend: dict[str, Any]) -> dict[str, dict[str, float]]:
        made = _features(synthetic_patches(sets.cutouts, count, sets.settings, **blend))
        models = {name: gentle_boost(made[name], negatives) for name in sets.classes}
        return {
            split: {
                name: model.accuracy(real[name], real[NOTHING]) for name, model in models.items()
            }
            for split, real in (("apart", sets.apart), ("test", sets.test))
        }

    columns: dict[str, dict[str, float]] = {}
    best, chosen = -1.0, {}
    for source in progress([*FIXED, "noise", *map(str, study.settings.images or ())], "sources"):
        blends: list[dict[str, Any]] = [
            {component: source, f"{component}_weight": weight}
            for weight in (WEIGHTS[-1:] if source in FIXED else WEIGHTS)
        ]
        if component == "background" and source == "unaltered":
            blends[0]["shadow"] = source
        results = [study.remember(str(blend), partial(accuracies, blend)) for blend in blends]
        apart = [float(np.mean(list(result["apart"].values()))) for result in results]
        pick = int(np.argmax(apart))
        learnt = "" if source in FIXED else f" ({WEIGHTS[pick]:g})"
        columns[Path(source).name + learnt] = results[pick]["test"]
        if apart[pick] > best:
            best, chosen = apart[pick], blends[pick]
    write_file(study.out / f"{study.name}.yaml", yaml.safe_dump(chosen, allow_unicode=True))
    rows: Rows = [
        {"object": name} | {k: v[name] for k, v in columns.items()} for name in sets.classes
    ]
    rows.append(
        {"object": "mean"} | {k: float(np.mean(list(v.values()))) for k, v in columns.items()}
    )
    return study.report(rows, bars(rows, "object", list(columns), "accuracy on real photos"))


def backgrounds(study: Study) -> Rows:
    return _table(study, "background")


def foregrounds(study: Study) -> Rows:
    """The background is a photo throughout."""
    return _table(study, "foreground")


def real_vs_synthetic(study: Study) -> Rows:
    """Half of each training set is negative. Real ones come from the third kept apart."""
    sets, most = PatchSets(study), study.settings.scaled(100_000, 5000) // 2
    sizes = sorted({most, *(size for size in (10, 50, 250, 1000, 5000) if size < most)})

    @cache
    def negatives() -> np.ndarray:
        return c1_features(background_patches(study.need("backgrounds"), most, sets.seed))

    def real(copies: int) -> Patches:
        return photo_patches(sets.apart_photos, sets.seed, 0, copies)

    rarest = min(len(sets.apart[name]) for name in sets.classes)
    kinds = {
        "real": lambda: real(1),
        "real, augmented": lambda: real(-(-most // rarest)),
        "synthetic, augmented": lambda: synthetic_patches(sets.cutouts, most, sets.settings, True),
    }

    def curve(kind: str) -> Rows:
        patches, rows = kinds[kind](), []
        for name in sets.classes:
            positives = c1_features(
                np.random.default_rng(sets.seed).permutation(patches[name])[:most]
            )
            for size in sorted({min(size, len(positives)) for size in sizes}):
                model = gentle_boost(positives[:size], negatives()[:size])
                accuracy = model.accuracy(sets.test[name], sets.test[NOTHING])
                rows.append(
                    {"object": name, "data": kind, "examples": 2 * size, "accuracy": accuracy}
                )
        return rows

    rows = [row for kind in kinds for row in study.remember(kind, partial(curve, kind))]
    return study.report(rows, curves(rows, "examples", "accuracy", "data", "object", log_x=True))
