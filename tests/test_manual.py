"""The demo runs, and so do the Python examples of the manual and of release 0.1.0."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest
from toys import film, run, toy_recipe

from gddne.repro.cli import main
from gddne.repro.demo import products, stage
from gddne.repro.train.settings import TrainSettings

TESTS = Path(__file__).parent
PAGES = [*sorted(TESTS.parent.glob("docs/*.md")), TESTS / "released_examples.md"]
EXAMPLES = {
    f"{page.stem}-{number}": example
    for page in PAGES
    for number, example in enumerate(
        re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))
    )
}
# Where the manual of 0.1.0 has each public name.
RELEASED = {
    "runtime.render_scenes": "runtime.jobs.scenes.render_scenes",
    "runtime.render_views": "runtime.jobs.views.render_views",
    "runtime.Job": "runtime.jobs.settings.Job",
    "runtime.Output": "runtime.jobs.settings.Output",
    "runtime.SceneSettings": "runtime.scenes.settings.SceneSettings",
    "runtime.make_style": "runtime.scenes.style.make_style",
    "runtime.Scenes": "runtime.scenes.sequence.Scenes",
    "runtime.open_model": "runtime.model.choose.open_model",
    "runtime.describe": "runtime.model.info.describe",
    "runtime.GddneError": "runtime.errors.GddneError",
    "repro.run_demo": "repro.demo.stage.demo",
    "repro.build_project": "repro.build.build",
    "repro.capture_object": "repro.capture.stage.capture",
    "repro.CaptureSettings": "repro.capture.settings.CaptureSettings",
    "repro.train_model": "repro.train.stage.train",
    "repro.evaluate_model": "repro.evaluate.stage.evaluate",
    "repro.export_onnx": "export.stage.export_onnx",
    "repro.export_caffe": "repro.train.caffe_folder.export_caffe",
    "repro.run_experiment": "repro.experiments.stage.run_experiment",
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder in which the demo has run, on two rings of twelve stills and with a narrow net."""
    folder = tmp_path_factory.mktemp("home")
    narrow = TrainSettings(str(toy_recipe(folder, "fast", 128, fc=20)), iterations=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "ELEVATIONS", (10, 30))
        patch.setattr(products, "STILLS", 12)
        patch.setattr(stage, "TrainSettings", lambda **_: narrow)
        run(main, "demo", "--out", folder / "demo")
    for elevation in (10, 30):
        film(folder / "filmed", elevation=elevation)
        (folder / "mug").mkdir(exist_ok=True)
        (folder / f"filmed/el{elevation}").rename(folder / f"mug/el{elevation}")
    return folder


def test_the_demo_ends_in_a_labelled_dataset(home):
    dataset = home / "demo/dataset"
    assert (dataset / "classes.txt").read_text().split() == ["cereal-box", "soup-can"]
    rows = [path.read_text().splitlines() for path in dataset.glob("labels/*/*")]
    assert len(rows) == 200
    assert {row[0] for file in rows for row in file} == {"0", "1"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(home, tmp_path, name):
    for folder in ("demo", "mug"):
        (tmp_path / folder).symlink_to(home / folder)
    (tmp_path / "example.py").write_text(EXAMPLES[name], encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr


def test_the_examples_are_found():
    assert {"python-0", "released_examples-3"} <= EXAMPLES.keys()


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_import_gives_the_same_object(name):
    module, _, attribute = f"gddne.{RELEASED[name]}".rpartition(".")
    assert resolve_name(f"{module}:{attribute}") is resolve_name(f"gddne.{name.replace('.', ':')}")


@pytest.mark.parametrize("page", [*TESTS.parent.glob("*.md"), *PAGES[:-1]], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
