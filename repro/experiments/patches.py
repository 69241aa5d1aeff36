"""Grey patches for the classifier: from real photos, from backgrounds, and from synthesis."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gddne.repro.experiments.classifier import PATCH
from gddne.runtime.console import progress
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image
from gddne.runtime.labels.masks import Box
from gddne.runtime.photos.find import find_photos
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style

CONTEXT = 1.2  # a patch's side, over that of its object's box
SMALLEST = 16  # pixels that a real box needs
NEGATIVES_A_PHOTO = 30
NOTHING = ""  # the class of negative patches
Patches = dict[str, np.ndarray]


def _grey(path: Path) -> np.ndarray:
    return cv2.cvtColor(read_image(path, least_side=480), cv2.COLOR_RGB2GRAY)


def _patch(
    grey: np.ndarray, xyxy: Box | np.ndarray, rng: np.random.Generator | None = None
) -> np.ndarray:
    """The square around a box; with `rng`, augmented by a small shift, zoom and change of light."""
    left, top, right, bottom = xyxy
    side, centre = (
        max(right - left, bottom - top) * CONTEXT,
        np.array([left + right, top + bottom]) / 2,
    )
    gain = 1.0
    if rng:
        centre += side * rng.uniform(-0.06, 0.06, 2)
        side, gain = side * rng.uniform(0.9, 1.1), rng.uniform(0.75, 1.25)
    square = cv2.getRectSubPix(grey, (max(2, round(side)),) * 2, (centre - 0.5).tolist())
    return cv2.convertScaleAbs(
        cv2.resize(square, (PATCH, PATCH), interpolation=cv2.INTER_AREA), alpha=gain
    )


def _clear_box(grey: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A random square that touches none of the boxes."""
    for _ in range(20):
        side = min(grey.shape) * np.exp(rng.uniform(np.log(0.08), np.log(0.35)))
        corner = rng.random(2) * (np.array(grey.shape[::-1]) - side)
        if not ((corner < boxes[:, 2:]) & (corner + side > boxes[:, :2])).all(1).any():
            return np.concatenate([corner, corner + side])
    return None


def photo_patches(
    photos: Sequence[Photo], seed: int, negatives: int = NEGATIVES_A_PHOTO, copies: int = 1
) -> Patches:
    """Each labelled object, and `negatives` places in each photo where none is."""
    rng, found = np.random.default_rng(seed), defaultdict[str, list[np.ndarray]](list)
    for photo in photos:
        grey = _grey(photo.path)
        labels = photo.labels_at(grey.shape[::-1])
        boxes = np.reshape([label.xyxy for label in labels], (-1, 4))
        for label, box in zip(labels, boxes):
            if not label.crowd and (box[2:] - box[:2]).max() >= SMALLEST:
                patches = [_patch(grey, box, rng if n else None) for n in range(copies)]
                found[photo.name_of(label)] += patches
        clear = (_clear_box(grey, boxes, rng) for _ in range(negatives))
        found[NOTHING] += [_patch(grey, box) for box in clear if box is not None]
    return {name: np.stack(patches) for name, patches in found.items() if patches}


def background_patches(folder: Path, count: int, seed: int) -> np.ndarray:
    photos, rng = find_photos(folder), np.random.default_rng(seed)
    if not photos:
        raise GddneError(folder, "it holds no image", "Name a folder of photos.")
    photos = [photos[index] for index in rng.permutation(len(photos))[:count]]
    return rng.permutation(photo_patches(photos, seed, -(-count // len(photos)))[NOTHING])[:count]


def synthetic_patches(
    cutouts: Sequence[Path],
    count: int,
    settings: SceneSettings,
    augment: bool = False,
    **blend: Any,
) -> Patches:
    """About `count` for each class, from the renderer: one object a scene, blended as told."""
    plain: dict[str, Any] = {
        "objects": 1,
        "distractor_count": 0,
        "truncation": 0,
        "rotation": (-10, 10),
        "shadows": 1,
    }
    # Twice a patch's size. Real patches are shrunk too, and C1 would tell a softer one by its blur.
    style = make_style("paste", size=(96, 96), scale=(0.55, 0.65), **plain, **blend)
    scenes = Scenes(cutouts, count * len({path.name for path in cutouts}), settings, style)
    rng, found = np.random.default_rng(settings.seed) if augment else None, defaultdict(list)
    for scene in progress(scenes, "patches"):
        for label in scene.labels[:1]:
            grey = cv2.cvtColor(scene.image, cv2.COLOR_RGB2GRAY)
            found[scenes.classes[label.category]].append(_patch(grey, label.xyxy, rng))
    return {name: np.stack(patches) for name, patches in found.items()}
