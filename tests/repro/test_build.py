import json
import subprocess
import sys

import numpy as np
import yaml
from toys import contents, film, photos, product, run, toy_recipe

from gddne.prototxt.solver import read_recipe
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.cli import main
from gddne.repro.demo.turntable import draw_rgba
from gddne.repro.train import plan
from gddne.runtime.cli import main as render
from gddne.runtime.images import write_image


def ids(dataset):
    coco = json.loads((dataset / "annotations/instances_train.json").read_text())
    names = yaml.safe_load((dataset / "data.yaml").read_text())["names"]
    assert names == {each["id"] - 1: each["name"] for each in coco["categories"]}
    return list(names.values())


def test_a_project_grows_and_keeps_its_ids(tmp_path, rooms):
    captures, out = tmp_path / "captures", tmp_path / "project"
    solver = toy_recipe(tmp_path, "fast", 128, fc=20)

    def build(*more):
        options = ["--solver", solver, "--iterations", 1, "--count", 10, "--size", "160x120"]
        output = run(main, "build", captures, "--backgrounds", rooms, "--out", out, *options, *more)
        lines = output.splitlines()
        return [line.split()[1] for line in lines if line.startswith("Training ")], lines

    film(captures / "milk")
    film(captures / "rice", (2, 1, 0))
    assert build("--source", "cutouts")[0] == []
    trained, lines = build()
    assert trained == ["milk", "rice"]
    assert lines[-1].endswith("dataset-2/data.yaml model=yolo11n.pt imgsz=160 fliplr=0.0")
    assert not any(line.startswith("Capturing") for line in lines)
    first = contents(out / "dataset-2")
    assert build()[0] == []
    assert not (out / "dataset-3").exists()

    film(captures / "beans/standing", (1, 0, 2))
    film(captures / "beans/lying", (1, 0, 2), elevation=60)
    assert build()[0] == ["beans", "beans"]
    assert ids(out / "dataset-3") == ["milk", "rice", "beans"]

    film(captures / "milk", (0, 2, 1))
    write_image(captures / "milk/unposed/tipped.png", draw_rgba(product(), 10, 80, 96))
    real = photos(tmp_path / "real", 3, size=(300, 200))
    (real / "classes.txt").write_text("beans\nmilk\n")
    for index in range(3):
        (real / f"room{index}.txt").write_text("0 0.5 0.5 0.2 0.4\n")
    assert build("--real-val", real)[0] == ["milk"]
    assert ids(out / "dataset-4") == ["milk", "rice", "beans"]
    rows = [np.loadtxt(path).tolist() for path in (out / "dataset-4/labels/val").iterdir()]
    assert rows == [[2, 0.5, 0.5, 0.2, 0.4]] * 3
    assert contents(out / "dataset-2") == first
    sources = json.loads((out / "dataset-4/dataset.json").read_text())["settings"]["sources"]
    assert [each.get("cutouts") for each in sources if each.get("class") == "milk"] == [None, 1]

    (captures / "rice").rename(captures / "oats")
    trained, lines = build()
    assert (trained, ids(out / "dataset-5")) == (["oats"], ["milk", "rice", "beans", "oats"])
    assert any(line.endswith("have no source: rice") for line in lines)
    assert [len(list(out.glob(f"{at}/rice.onnx"))) for at in ("models", "captures/*/*")] == [0, 1]

    (captures / "oats").rename(tmp_path / "upright")
    (captures / "oats").mkdir()
    (tmp_path / "upright").rename(captures / "oats/upright")
    assert build()[0] == []
    run(
        render,
        "scenes",
        out / "models",
        "--backgrounds",
        rooms,
        "--count",
        1,
        "--out",
        tmp_path / "own",
    )
    assert (tmp_path / "own/classes.txt").read_text().split() == ["milk", "rice", "beans", "oats"]

    (tmp_path / "order.txt").write_text("beans\nmilk\nrice\n")
    command = ["build", captures, "--backgrounds", rooms, "--out", out]
    assert "would shift" in run(main, *command, "--classes", tmp_path / "order.txt", fails=True)


def test_all_failures_are_reported_together_before_any_training(tmp_path, rooms):
    film(tmp_path / "captures/good")
    for name in ("bad", "worse"):
        film(tmp_path / "captures" / name)
        (tmp_path / "captures" / name / "el20/az030.png").write_text("not a picture")
    command = ["build", tmp_path / "captures", "--out", tmp_path / "out", "--backgrounds"]
    output = run(main, *command, tmp_path / "nowhere", fails=True)
    assert "nowhere" in output
    assert "Capturing" not in output
    output = run(main, *command, rooms, fails=True)
    assert "2 of its 3 captures failed" in output
    assert "Training" not in output


def test_a_classes_settings_hold_for_its_sides_and_a_hint_for_one_capture(tmp_path, rooms):
    for side in ("box/standing", "box/lying", "mug"):
        film(tmp_path / "captures" / side)
    (tmp_path / "captures/box/capture.yaml").write_text("rings: 40\n")
    (tmp_path / "captures/box/lying/capture.yaml").write_text("rings: 70\n")
    (tmp_path / "captures/mug/capture.yml").write_text("rings: 55\n")
    command = ["build", tmp_path / "captures", "--backgrounds", rooms, "--out", tmp_path / "out"]
    command += ["--source", "cutouts", "--count", 2, "--workers", 1]
    assert "capture.yaml" in run(main, *command, "--point", "5,5", fails=True)
    run(main, *command)
    found = {(p.parents[2].name[:-9], p.name[:4]) for p in tmp_path.glob("out/captures/*/*/*/el*")}
    assert found == {("box+standing", "el40"), ("box+lying", "el70"), ("mug", "el55")}


def test_a_capture_is_filed_as_in_projects_of_version_1():
    stored = (
        '{"pixels": 128, "rings": null, "names": null, "unposed": false, "backdrop": "auto",'
        ' "disc": "auto", "ring_frames": 240, "turn_seconds": null, "turn_starts": null,'
        ' "phases": null, "directions": null, "zooms": null, "keep_doubtful": false}'
    )
    assert json.dumps(CaptureSettings(matting_weights="anywhere").identity()) == stored
    assert json.dumps(CaptureSettings(matting="colour").identity()) != stored


def test_kill_9_in_each_stage_changes_nothing(tmp_path, rooms):
    film(tmp_path / "captures/milk")
    options = ["--solver", toy_recipe(tmp_path, "fast", 32, fc=20), "--pixels", 32]
    options += ["--iterations", 30, "--count", 40, "--size", "160x120", "--workers", 1]
    command = ["build", tmp_path / "captures", "--backgrounds", rooms, *options, "--out"]
    script = [sys.executable, "-c", "from gddne.repro.cli import main; main()"]
    for stage in ("Capturing", "Training", "Wrote", "Classes"):
        arguments = [*script, *map(str, command), tmp_path / "killed"]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
            assert any(line.startswith(stage) for line in process.stderr)
            process.kill()
    for name in ("killed", "unbroken"):
        run(main, *command, tmp_path / name)
    for part in ("models", "dataset"):
        assert contents(tmp_path / "killed" / part) == contents(tmp_path / "unbroken" / part)


def test_cutouts_are_pasted_where_no_shape_is_found(tmp_path, rooms, monkeypatch):
    monkeypatch.setattr("gddne.repro.capture.stage.with_cameras", lambda views: views)
    solver = toy_recipe(tmp_path, "fast", fc=20)
    monkeypatch.setattr(plan, "read_recipe", lambda *_: read_recipe(solver))
    film(tmp_path / "captures/milk")
    options = "--backgrounds", rooms, "--out", tmp_path / "out", "--pixels", 32, "--count", 2
    for source, dataset, mark in (("auto", "dataset", "cutouts"), ("model", "dataset-2", "file")):
        run(main, "build", tmp_path / "captures", *options, "--iterations", 0, "--source", source)
        record = json.loads((tmp_path / "out" / dataset / "dataset.json").read_text())
        assert mark in record["settings"]["sources"][0]
