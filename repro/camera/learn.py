"""Giving the labeller what it learns from: scenes, the user's labelled photos, and the frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gddne.repro.camera.frames import CameraFrame
from gddne.repro.detect.labeller import Labeller
from gddne.repro.detect.probe import Probe, scenes_needed
from gddne.runtime.console import progress, quiet, say
from gddne.runtime.images import image_size_wh, usual_size, write_image
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.varied import evenly
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

MOST_KNOWN = 60  # of the user's labelled photos
VIEWS = 220
# The products' sizes and angles are not known yet, so these are wide.
WIDE = Style(scale=(0.07, 0.75), objects=(10, 16), distractor_count=(8, 14), rotation=(-45, 45))
ANY_WAY_UP = 0.25  # share of the scenes


@dataclass(frozen=True)
class Products:
    """What is to be found, and the photos that the user has given for it."""

    sources: Sequence[Path]
    classes: Sequence[str]
    settings: SceneSettings

    def scenes(self, count: int, style: Style, seed: int) -> Scenes:
        """Their classes are in this order, and they show no labelled or validation photo."""
        plain = replace(self.settings, seed=seed, views=VIEWS, val=0, real_train=None, chunk=count)
        with quiet():
            photos = Photos(list(self.classes), plain, style)
            return Scenes(self.sources, count, plain, style, photos)


def learn(
    products: Products, known: list[Photo], frames: list[CameraFrame], scratch: Path
) -> Labeller:
    classes, settings = tuple(products.classes), products.settings
    say(f"Looking for the products in {len(frames)} frames")
    size_wh = usual_size(image_size_wh(frame.path) for frame in frames)
    probe = Probe(len(classes), size_wh, settings.device)
    real = [probe.example(frame.read()) for frame in progress(frames, "reading frames")]
    style = replace(WIDE, size=probe.size_wh)
    if not settings.backgrounds:
        # They may show products, so they are always cut up, turned and recoloured.
        for number, example in enumerate(real):
            width, height = example.shown_wh
            write_image(scratch / f"backgrounds/{number}.jpg", example.image[:height, :width])
        settings = replace(settings, backgrounds=scratch / "backgrounds")
        products, style = replace(products, settings=settings), replace(style, remix=1)
    count = scenes_needed(len(classes))
    turned = round(ANY_WAY_UP * count)
    kinds = (count - turned, style), (turned, replace(style, rotation=(-180, 180)))
    made = (scene for seed, kind in enumerate(kinds) for scene in products.scenes(*kind, seed))
    scenes = [probe.example(s.image, s.labels) for s in progress(made, "scenes", total=count)]
    checked = evenly((photo for photo in known if not photo.is_model_labelled), MOST_KNOWN)
    return Labeller(probe, scenes, [probe.example_of(photo, classes) for photo in checked], real)
