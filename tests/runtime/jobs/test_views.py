import csv

import numpy as np
import pytest
from toys import contents, run

from gddne.runtime.cli import main
from gddne.runtime.images import read_image, unpremultiply
from gddne.runtime.model.generator import CPU, Generator
from gddne.runtime.transform import COLUMNS


def test_deleted_views_are_made_again(tmp_path, fast_model):
    run(main, "views", fast_model, "--count", 3, "--out", tmp_path)
    before = contents(tmp_path)
    (tmp_path / "images/00000001.png").unlink()
    run(main, "views", fast_model, "--count", 3, "--out", tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("model", ["fast_model", "paper_model"])
def test_views_are_what_their_table_says(tmp_path, request, model):
    model = request.getfixturevalue(model)
    options = ["--count", 70, "--transforms", "--precision", "fp32", "--device", "cpu"]
    assert CPU in run(main, "views", model, *options, "--out", tmp_path / "a")
    with (tmp_path / "a/views.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 70
    pose = np.array([[float(rows[68][name]) for name in ("azimuth", "elevation")]])
    t = np.array([[float(rows[68][name]) for name in COLUMNS]], np.float32)
    (expected,), (plain,) = Generator(model).render(pose, t), Generator(model).render(pose)
    assert not np.array_equal(expected, plain)
    written = read_image(tmp_path / "a" / rows[68]["file"], alpha=True)
    assert np.array_equal(written, unpremultiply(expected))
    run(main, "views", model, *options, "--count", 9, "--out", tmp_path / "b")
    run(main, "views", model, *options, "--workers", 1, "--out", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
