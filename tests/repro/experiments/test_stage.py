import csv

import numpy as np
import pytest
from toys import photos, product, run, toy_recipe

from gddne.repro.cli import main
from gddne.repro.demo.turntable import draw_still
from gddne.repro.experiments.classifier import PATCH, c1_features, gentle_boost
from gddne.runtime.cli import main as render
from gddne.runtime.images import write_image
from gddne.runtime.scenes.style import make_style


def table(out, name):
    assert (out / f"{name}.png").stat().st_size > 3000
    assert (out / f"{name}.md").read_text().startswith("| ")
    with (out / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_generators_experiments(tmp_path, views_file, rooms):
    recipes = ",".join(str(toy_recipe(tmp_path, name)) for name in ("paper", "fast"))
    options = ["--out", tmp_path, "--recipes", recipes, "--iterations", 3, "--count", 22]

    def rows(name):
        output = run(main, "experiment", name, views_file, *options, "--backgrounds", rooms)
        return table(tmp_path, name), output

    (paper, fast), _ = rows("similarity")
    assert float(fast["RMSE"]) < float(paper["RMSE"])
    assert "Training" not in rows("similarity")[1]
    errors = {
        int(row["keys a ring"]): float(row["RMSE"])
        for row in rows("key-views")[0]
        if (row["method"], row["elevation"]) == ("fast-solver", "25.0")
    }
    assert errors[15] < errors[8] < errors[4]
    assert [row["views"] for row in rows("view-count")[0]] == ["24"] * 6
    none, *others = rows("transforms")[0]
    assert (len(others), none["RMSE"]) == (21, none["RMSE ignoring t"])
    assert [row["box"] for row in rows("scenes")[0]] == ["1"] * 22


def test_the_slides_experiments(tmp_path, rooms):
    for azimuth in range(0, 360, 30):
        write_image(
            tmp_path / f"box/el20/az{azimuth:03}.jpg", draw_still(product(), azimuth, 20, 128)
        )
    run(
        main,
        "capture",
        tmp_path / "box",
        "--out",
        tmp_path / "v.h5",
        "--cutouts",
        tmp_path / "c/box",
    )
    real, textures = tmp_path / "real", photos(tmp_path / "textures", 2)
    scenes = ["--backgrounds", rooms, "--count", 15, "--style", "paste", "--val", 0]
    run(render, "scenes", tmp_path / "c", *scenes, "--size", "320x240", "--out", real)
    options = [tmp_path / "c/box", "--out", tmp_path, "--count", 24, "--backgrounds", rooms]
    options += ["--real", real / "images", "--images", textures]
    for name in ("backgrounds", "foregrounds"):
        run(main, "experiment", name, *options)
        box, _ = table(tmp_path, name)
        sources = [column.split()[0] for column in box][1:]
        assert sources == ["unaltered", "black", "white", "uniform", "noise", "textures"]
        assert max(map(float, list(box.values())[1:])) > 0.7
        assert (
            getattr(make_style(file=tmp_path / f"{name}.yaml"), name[:-1]).split("/")[-1] in sources
        )
    run(main, "experiment", "real-vs-synthetic", *options)
    rows = table(tmp_path, "real-vs-synthetic")
    assert (rows[-1]["data"], rows[-1]["examples"]) == ("synthetic, augmented", "24")
    assert float(rows[-1]["accuracy"]) > 0.6


def test_c1_sees_orientation_and_not_small_shifts():
    stripes = np.tile((np.arange(PATCH) % 4 < 2).astype(np.uint8) * 200, (PATCH, 1))
    upright, shifted, lying = c1_features(np.stack([stripes, np.roll(stripes, 1, 1), stripes.T]))
    assert np.abs(upright - shifted).mean() < 0.3 * np.abs(upright - lying).mean()


def test_a_stump_is_the_weighted_mean_on_each_side():
    positives, negatives = np.array([[1.0], [1], [1], [0]]), np.array([[0.0], [0], [0], [1]])
    model = gentle_boost(positives, negatives, rounds=1)
    assert model.score(np.array([[0.0], [1]])) == pytest.approx([-0.5, 0.5])
