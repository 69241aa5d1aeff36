import os
import shutil
import tempfile

import pytest
from hypothesis import settings

# Test processes share the cores, and a spinning thread pool would starve its neighbours.
os.environ.setdefault("OMP_NUM_THREADS", "1")
_cache = tempfile.TemporaryDirectory()
os.environ["GDDNE_CACHE"] = _cache.name
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def views_file(tmp_path_factory):
    from toys import toy_views

    from gddne.repro.capture.views import write_views

    path = tmp_path_factory.mktemp("capture") / "views.h5"
    write_views(path, toy_views())
    return path


def _trained(folder, views_file, recipe, **flags):
    from toys import toy_recipe

    from gddne.export.stage import export_onnx
    from gddne.repro.train.settings import TrainSettings
    from gddne.repro.train.stage import train

    solver = str(toy_recipe(folder, recipe, fc=flags.pop("fc", 64)))
    train(views_file, folder / "run", TrainSettings(solver, device="cpu", **flags))
    export_onnx(folder / "run", folder / "box.onnx")
    return folder / "box.onnx"


@pytest.fixture(scope="session")
def fast_model(tmp_path_factory, views_file):
    """Its run is the folder `run` beside it. Half its azimuths and its middle ring are held out."""
    held_out = {"keys": 12, "hold_out_rings": (25,)}
    folder = tmp_path_factory.mktemp("fast")
    return _trained(folder, views_file, "fast", iterations=20, fc=128, **held_out)


@pytest.fixture(scope="session")
def shaped_model(tmp_path_factory):
    """From 12 of the 24 views in each ring of `views.h5` beside it. Its heights are 7 too high."""
    from toys import photographed, product

    from gddne.repro.capture.rig.cameras import with_cameras
    from gddne.repro.capture.views import write_views
    from gddne.repro.demo.turntable import draw_rgba

    poses = [(azimuth, height) for height in (22, 47) for azimuth in range(0, 360, 15)]
    pictures = [draw_rgba(product(), azimuth, height - 7, 160) for azimuth, height in poses]
    folder = tmp_path_factory.mktemp("shaped")
    write_views(folder / "views.h5", with_cameras(photographed(pictures, poses)))
    return _trained(folder, folder / "views.h5", "fast", iterations=3, fc=256, keys=12)


@pytest.fixture(scope="session")
def paper_model(tmp_path_factory, views_file):
    return _trained(tmp_path_factory.mktemp("paper"), views_file, "paper", iterations=300, keys=12)


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    from toys import photos

    return photos(tmp_path_factory.mktemp("rooms"), 12)


@pytest.fixture(scope="session")
def cutouts(tmp_path_factory):
    from toys import flat_cutouts

    folder = tmp_path_factory.mktemp("cutouts")
    flat_cutouts(folder / "red", (255, 0, 0))
    flat_cutouts(folder / "blue", (0, 0, 255))
    return folder


@pytest.fixture(scope="module")
def chrome():
    from selenium import webdriver

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = ["--headless", "--disable-background-networking", "--window-size=1400,1400"]
    for flag in flags + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
