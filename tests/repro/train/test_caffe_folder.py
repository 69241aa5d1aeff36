import h5py
import numpy as np
from toys import run, toy_recipe

from gddne.prototxt.solver import read_solver
from gddne.repro.capture.views import read_views
from gddne.repro.cli import main
from gddne.repro.teach.training_set import TrainingSet


def test_caffes_job_holds_the_batches_that_our_trainer_would_draw(tmp_path, views_file):
    out, options = tmp_path / "job", ["--solver", toy_recipe(tmp_path, "paper"), "--seed", 3]
    options += ["--samples", 10, "--iterations", 50]
    run(main, "export", "--caffe", views_file, "--out", out, *options)
    solver = read_solver(out / "solver.prototxt")
    assert (solver.max_iter, solver.stepsize, solver.HasField("gddne")) == (50, 5, False)
    assert 'source: "sample.txt"' in (out / solver.net).read_text()
    third = TrainingSet.of(read_views(views_file), transforms=True).batch(3, 2, 4).blobs()
    with h5py.File(out / (out / "sample.txt").read_text().strip()) as sample:
        assert set(sample) == {"view", "transform", "rgb_target"}
        for name in sample:
            assert np.array_equal(sample[name][8:], third[name])


def test_the_fast_recipe_is_refused(tmp_path, views_file):
    options = ["--out", tmp_path / "job", "--solver", toy_recipe(tmp_path, "fast")]
    assert "cannot run" in run(main, "export", "--caffe", views_file, *options, fails=True)
