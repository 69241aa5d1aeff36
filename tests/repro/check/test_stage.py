import json

import pytest
from click.testing import CliRunner
from toys import run

from gddne.repro.check.stage import check_dataset
from gddne.repro.cli import main
from gddne.repro.detect import probe
from gddne.runtime.cli import main as render


@pytest.fixture(scope="module")
def report(desk):
    command = ["check", desk.place / "project/dataset", "--real", desk.place / "truth", "--json"]
    result = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
    return json.loads(result.stdout)


def test_the_numbers_are_the_labels_own_and_the_probe_finds_the_objects(desk, report):
    coco = json.loads((desk.place / "project/dataset/annotations/instances_train.json").read_text())
    ours, real = report["dataset"], report["real"]
    assert ours["images"] == len(coco["images"])
    assert sum(each["objects"] for each in ours["classes"].values()) == len(coco["annotations"])
    assert real["classes"]["can"]["objects"] == sum(len(each.labels) for each in desk.truth)
    assert report["probe"]["classes"].keys() == {"can"}
    assert report["probe"]["map50"] > 60


def test_its_advice_on_size_and_shape_mends_them(desk, report, tmp_path):
    flags = [line.split("Pass ")[1][:-1].split() for line in report["advice"] if "Pass --" in line]
    assert [flag for flag, _ in flags] == ["--size", "--scale"]
    cutouts = (desk.place / "project/captures").glob("*/cutouts")
    options = ["--backgrounds", desk.place / "rooms", "--count", 60, "--objects", "2-4"]
    options += ["--format", "yolo", "--workers", 1, "--out", tmp_path / "mended"]
    run(render, "scenes", *cutouts, *options, *flags[0], *flags[1])
    mended = check_dataset(tmp_path / "mended", desk.place / "frames")
    assert mended["probe"] is None
    assert not any("--size" in line for line in mended["advice"])
    size, wanted = (r["classes"]["can"]["size"] for r in (mended["dataset"], report["real"]))
    assert size["median"] == pytest.approx(wanted["median"], rel=0.15)


def test_in_a_browser_the_page_stands_alone_and_names_are_text(desk, report, chrome):
    page = desk.place / "project/dataset/check.html"
    assert page.read_text().count("src=") == page.read_text().count('src="data:')
    chrome.get(page.as_uri())
    assert chrome.find_element("id", "score").text == f"{report['probe']['map50']} mAP50"
    assert [x.text for x in chrome.find_elements("css selector", "tr > th:only-of-type")] == (
        desk.classes
    )
    figure = chrome.find_elements("css selector", ".whole")[1].find_element("tag name", "figure")
    image, box = (figure.find_element("css selector", each).rect for each in ("img", ".box"))
    left, _, width, _ = desk.truth[0].labels[0].xywh
    zoom = image["width"] / 320
    assert (box["x"] - image["x"], box["width"]) == pytest.approx(
        (left * zoom, width * zoom), abs=2
    )


def test_it_says_when_training_holds_the_photos_that_it_is_scored_on(desk, report, tmp_path):
    cutouts = (desk.place / "project/captures").glob("*/cutouts")
    options = ["--background", "black", "--count", 2, "--workers", 1, "--out", tmp_path / "out"]
    run(render, "scenes", *cutouts, *options, "--real-train", desk.place / "truth")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probe, "STEPS_A_SCENE", 0.7)
        leaky = check_dataset(tmp_path / "out", desk.place / "truth")
    assert report["probe"]["photos_like_training"] == 0
    assert leaky["probe"]["photos_like_training"] == len(desk.truth)


def test_a_folder_that_is_no_dataset_is_refused(tmp_path):
    assert "no labelled images" in run(main, "check", tmp_path, fails=True)
