from types import SimpleNamespace

import pytest
from toys import run

from gddne.repro.cli import main
from gddne.repro.demo.products import cereal_box, paint_backgrounds, soup_can
from gddne.repro.demo.turntable import draw_rgba
from gddne.repro.detect import labeller, probe
from gddne.runtime.images import write_image
from gddne.runtime.labels.coco import write_coco
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style

BOX, CAN = "box <b>&", "can"


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """A project of two products, and 16 frames, with their truth, of a place that has only cans.

    From here on, the probe learns from few and small images, to be quick.
    """
    place = tmp_path_factory.mktemp("desk")
    for name, product in ((BOX, cereal_box()), (CAN, soup_can())):
        for azimuth in range(0, 360, 30):
            still = draw_rgba(product, azimuth, 20, 128)
            write_image(place / f"captures/{name}/el20/az{azimuth:03}.png", still)
    paint_backgrounds(place / "rooms", 12)
    paint_backgrounds(place / "elsewhere", 18)
    for path in (place / "rooms").iterdir():
        (place / "elsewhere" / path.name).unlink()

    def build(*more, fails=False):
        options = ["--source", "cutouts", "--count", 30, "--workers", 1, "--out", place / "project"]
        return run(main, "build", place / "captures", *options, *more, fails=fails)

    build("--backgrounds", place / "rooms", "--size", "256x192", "--count", 70, "--objects", "2-4")
    cans = list((place / "project/captures").glob(f"{CAN}-*/cutouts"))
    style = make_style("paste", size=(320, 200), scale=(0.4, 0.5), objects=(1, 2), occlusion=0)
    settings = SceneSettings(backgrounds=place / "elsewhere", val=0, seed=5)
    truth = []
    for scene in Scenes(cans, 16, settings, style):
        for folder in ("frames", "truth"):
            write_image(place / folder / "images" / scene.file_name, scene.image)
        truth.append(scene.annotation((CAN,)))
    write_coco(place / "truth/instances.json", truth, [CAN])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probe, "PIXELS", 256 * 160)
        patch.setattr(probe, "FEWEST_SCENES", 60)
        patch.setattr(labeller, "LATER_STEPS", 30)
        patch.setattr(labeller, "TEMPLATES", 30)
        yield SimpleNamespace(place=place, build=build, truth=truth, classes=[BOX, CAN])
