import shutil
from importlib.resources import files

import h5py
import numpy as np
import pytest
import torch
from toys import run, toy_recipe, toy_views

from gddne.prototxt.run import load_trained
from gddne.prototxt.solver import read_solver
from gddne.repro.capture.views import write_views
from gddne.repro.cli import main
from gddne.repro.evaluate.stage import evaluate
from gddne.repro.teach.training_set import choose_keys


def test_the_papers_recipe_learns(paper_model):
    with h5py.File(paper_model.parent / "run/gddne_iter_300.solverstate.h5") as file:
        losses = file["gddne/losses"][:]
    assert len(losses) == 300
    assert losses[-50:].mean() < 0.3 * losses[:5].mean()


def test_what_is_held_out_is_seen_by_nothing(tmp_path, fast_model):
    views = toy_views()
    keys = choose_keys(views, 12, (25,))
    spoiled = views.take(np.arange(len(views)))
    spoiled.rgba[~(views.poses[:, None] == keys.poses).all(2).any(1)] = 99
    write_views(tmp_path / "views.h5", spoiled)
    options = ["--solver", fast_model.parent / "fast_solver.prototxt", "--iterations", 20]
    options += ["--keys", 12, "--hold-out-rings", 25, "--device", "cpu"]
    run(main, "train", tmp_path / "views.h5", "--out", tmp_path / "run", *options)
    first, second = (
        load_trained(folder / "run").weights for folder in (tmp_path, fast_model.parent)
    )
    assert all(np.array_equal(a, b) for name in first for a, b in zip(first[name], second[name]))


def test_minutes_become_a_schedule_once(tmp_path, views_file):
    solver, out = toy_recipe(tmp_path, "paper"), tmp_path / "run"
    command = ["train", views_file, "--out", out, "--solver", solver, "--minutes", 0.05]
    output = run(main, *command)
    assert "It will take about" in output
    assert "too poor to use" in output
    written = read_solver(out / "solver.prototxt")
    assert 1 <= written.max_iter < 10**5
    assert written.stepsize == max(1, round(written.max_iter / 10))
    assert "trained already" in run(main, *command)
    assert "other --keys" in run(main, *command, "--keys", 4, fails=True)


def test_a_loss_that_turns_nan_stops_the_run(tmp_path, views_file):
    solver = toy_recipe(tmp_path, "paper")
    solver.write_text('net: "paper.prototxt" base_lr: 1000 lr_policy: "fixed" max_iter: 50')
    output = run(
        main, "train", views_file, "--out", tmp_path / "run", "--solver", solver, fails=True
    )
    assert "NaN" in output
    assert not list((tmp_path / "run").glob("*.h5"))


def test_a_folder_of_someone_elses_is_left_alone(tmp_path, views_file, paper_model):
    theirs = shutil.copytree(paper_model.parent / "run", tmp_path / "theirs")
    (theirs / "run.json").unlink()
    options = ["--solver", theirs / "solver.prototxt", "--iterations", 302]
    assert "--snapshot" in run(main, "train", views_file, "--out", theirs, *options, fails=True)
    state = theirs / "gddne_iter_300.solverstate.h5"
    output = run(
        main, "train", views_file, "--out", tmp_path / "ours", *options, "--snapshot", state
    )
    assert "from 300" in output
    assert state.exists()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--solver", files("gddne.prototxt") / "paper_solver.prototxt"], "--pixels"),
        (["--solver", "missing.prototxt"], "missing.prototxt"),
        (["--minutes", "nan"], "--minutes"),
        (["--minutes", 1, "--iterations", 1], "--iterations"),
        (["--hold-out-rings", 7], "10, 25, 40"),
        (["--hold-out-rings", "10,25,40"], "nothing"),
    ],
)
def test_bad_options_are_named_and_make_no_folder(tmp_path, views_file, options, named):
    solver = ["--solver", toy_recipe(tmp_path, "paper")]
    command = ["train", views_file, "--out", tmp_path / "run", *solver, *options]
    assert named in run(main, *command, fails=True)
    assert not (tmp_path / "run").exists()


def test_a_foreign_hdf5_file_is_named(tmp_path, paper_model):
    foreign = next((paper_model.parent / "run").glob("*.caffemodel.h5"))
    assert foreign.name in run(main, "train", foreign, "--out", tmp_path / "run", fails=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_cuda_trains_as_well_as_the_cpu(tmp_path, views_file, recipe):
    options = ["--solver", toy_recipe(tmp_path, recipe), "--iterations", 200, "--keys", 12]
    errors = []
    for device in ("cpu", "cuda"):
        output = run(
            main, "train", views_file, "--out", tmp_path / device, *options, "--device", device
        )
        assert f"on {device}" in output
        errors.append(evaluate(tmp_path / device, views_file)["key_views"]["model"]["rmse"])
    assert errors[1] == pytest.approx(errors[0], rel=0.15)
