"""Giving the labeller what it learns from: scenes, the user's labelled photos, and the frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gddne.repro.camera.frames import CameraFrame
from gddne.repro.camera.products import Products
from gddne.repro.capture.matting.sam import load_sam
from gddne.repro.detect.labeller import Labeller
from gddne.repro.detect.probe import Example, Probe, scenes_needed
from gddne.runtime.console import progress, say
from gddne.runtime.images import image_size_wh, resized, usual_size, write_image
from gddne.runtime.labels.label import Label
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.varied import evenly
from gddne.runtime.scenes.style import Style

MOST_KNOWN = 60  # of the user's labelled photos
MOSAICS = 40
# The products' sizes and angles are not known yet, so these are wide.
WIDE = Style(
    scale=(0.07, 0.75),
    objects=(10, 16),
    distractor_count=(8, 14),
    rotation=(-45, 45),
    any_way_up=0.25,
)


class FrameLabeller:
    """It learns from the products' scenes, the user's `known` photos and unlabelled `frames`."""

    def __init__(
        self, products: Products, known: list[Photo], frames: list[CameraFrame], scratch: Path
    ) -> None:
        self._classes, device = tuple(products.classes), products.settings.device
        say(f"Looking for the products in {len(frames)} frames")
        size_wh = usual_size(image_size_wh(frame.path) for frame in frames)
        self._probe = probe = Probe(len(self._classes), size_wh, device)
        sam = load_sam(products.sam_weights, device)
        real = [probe.example(frame.read()) for frame in progress(frames, "reading frames")]
        scenes = _scenes(products, probe, real, scratch)
        probe.learn(scenes)
        checked = evenly((photo for photo in known if not photo.is_model_labelled), MOST_KNOWN)
        given = [probe.example_of(photo, self._classes) for photo in checked]
        self._labeller = Labeller(probe, sam, scenes, given)
        labelled = zip(frames, real, self._labeller.learn(real, products.cutouts()))
        self._learned = {frame: (each.shown_wh, labels) for frame, each, labels in labelled}
        self.sightings = self._labeller.sightings

    def labels(self, frame: CameraFrame, size_wh: tuple[int, int]) -> list[Label]:
        """Of any frame, as they lie at that size. A doubtful one is a crowd."""
        if frame in self._learned:
            shown_wh, labels = self._learned[frame]
        else:
            example = self._probe.example(frame.read())
            shown_wh, labels = example.shown_wh, self._labeller.label(example)
        scale = size_wh[0] / shown_wh[0], size_wh[1] / shown_wh[1]
        return [label.moved(scale).clipped(size_wh) for label in labels]


def _scenes(
    products: Products, probe: Probe, frames: list[Example], scratch: Path
) -> list[Example]:
    style = replace(WIDE, size=probe.size_wh)
    if not products.settings.backgrounds:
        _write_mosaics(frames, folder := scratch / "backgrounds")
        products = replace(products, settings=replace(products.settings, backgrounds=folder))
        style = replace(style, remix=1)
    made = products.scenes(scenes_needed(len(products.classes)), style)
    return [probe.example(scene.image, scene.labels) for scene in progress(made, "scenes")]


def _write_mosaics(frames: list[Example], folder: Path) -> None:
    """Four frames to a picture. Remixed, the products in them are far smaller than real ones."""
    half_wh = frames[0].image.shape[1] // 2, frames[0].image.shape[0] // 2
    picks = np.random.default_rng(0).integers(len(frames), size=(MOSAICS, 2, 2))
    for number, rows in enumerate(picks):
        tiles = [np.hstack([resized(frames[n].shown, half_wh) for n in row]) for row in rows]
        write_image(folder / f"{number}.jpg", np.vstack(tiles))
