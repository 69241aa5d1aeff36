"""From the same start and the same batches, the weights change as they do in Caffe."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from caffe_cases import (
    BATCH,
    CAFFE,
    OUR_NAMES,
    SOLVERS,
    STEPS,
    answer,
    live,
    relative,
    run_caffe,
    solver_job,
    write_samples,
)
from toys import run, toy_recipe

from gddne.prototxt.run import load_trained, save_snapshot
from gddne.prototxt.snapshot import read_state, read_weights, state_path
from gddne.prototxt.solver import read_solver
from gddne.repro.cli import main
from gddne.repro.train import update
from gddne.repro.train.model import Stepper

TOLERANCE = 1e-4
recorded_and_live = pytest.mark.parametrize("recorded", [True, pytest.param(False, marks=live)])


def our_steps(folder, net, weights, samples, until, state=None):
    solver = read_solver(folder / "solver.prototxt")
    stepper = Stepper(net, solver, weights, state, torch.device("cpu"))
    while (done := stepper.updater.iteration) < until:
        starts = (BATCH * (done * solver.iter_size + n) for n in range(solver.iter_size))
        stepper.step(
            [{k: torch.tensor(v[s : s + BATCH]) for k, v in samples.items()} for s in starts]
        )
    return stepper


def worst_change(start, ours, theirs):
    """Of the change in each blob, which is far more sensitive than the blob itself."""
    errors = []
    for name, blobs in start.items():
        for index, before in enumerate(blobs):
            change, expected = ours[name][index] - before, theirs[f"{name} {index}"] - before
            errors.append(relative(change, expected) if expected.any() else np.abs(change).max())
    return max(errors)


@recorded_and_live
@pytest.mark.parametrize("name", SOLVERS)
def test_twenty_steps_match_caffe(tmp_path, name, recorded):
    net, start, samples = solver_job(tmp_path, name)
    ours = our_steps(tmp_path, net, start, samples, STEPS).model.weights()
    error = worst_change(start, ours, answer(tmp_path, name, recorded))
    print(f"{name}: {error:.1e}")
    assert error < TOLERANCE


def test_torchs_epsilon_rule_misses(tmp_path, monkeypatch):
    monkeypatch.setattr(update, "adam_epsilon", lambda solver, step: solver.delta)
    net, start, samples = solver_job(tmp_path, "adam_step")
    ours = our_steps(tmp_path, net, start, samples, STEPS).model.weights()
    error = worst_change(start, ours, answer(tmp_path, "adam_step", recorded=True))
    print(f"formula 6: {error:.1e}")
    assert error > 100 * TOLERANCE


def test_torchs_sgd_misses(tmp_path):
    net, start, samples = solver_job(tmp_path, "sgd_multistep")
    model = our_steps(tmp_path, net, start, samples, 0).model
    groups = [
        {"params": [blob], "lr": 0.002 * spec.lr_mult, "weight_decay": 0.01 * spec.decay_mult}
        for blob, spec in zip(model.parameters(), net.params())
    ]
    sgd = torch.optim.SGD(groups, momentum=0.9)
    schedule = torch.optim.lr_scheduler.MultiStepLR(sgd, [6, 14], 0.1)
    for at in range(0, STEPS * BATCH, BATCH):
        sgd.zero_grad()
        blobs = model(**{k: torch.tensor(v[at : at + BATCH]) for k, v in samples.items()})
        model.objective(blobs).backward()
        sgd.step()
        schedule.step()
    theirs = answer(tmp_path, "sgd_multistep", recorded=True)
    assert worst_change(start, model.weights(), theirs) > 100 * TOLERANCE


@live
@pytest.mark.parametrize("name", ["adam_step", "sgd_multistep"])
def test_caffe_resumes_our_snapshot(tmp_path, name):
    net, start, samples = solver_job(tmp_path, name)
    half = our_steps(tmp_path, net, start, samples, STEPS // 2)
    weights = save_snapshot(tmp_path, net, half.model.weights(), half.updater.state())
    # Caffe's data layer starts over on a restore, so it is given the second half.
    later = {
        theirs: samples[OUR_NAMES[theirs]][STEPS // 2 * BATCH :] for theirs in ("v", "t", "truth")
    }
    write_samples(tmp_path, later)
    theirs = run_caffe(tmp_path, "steps", STEPS // 2, state_path(weights).name)
    unbroken = our_steps(tmp_path, net, start, samples, STEPS).model.weights()
    assert worst_change(start, unbroken, theirs) < TOLERANCE


@live
@pytest.mark.parametrize(("name", "ending"), [("adam_step", ".h5"), ("sgd_multistep", "")])
def test_we_resume_caffes_snapshot(tmp_path, name, ending):
    net, start, samples = solver_job(tmp_path, name)
    solver = tmp_path / "solver.prototxt"
    solver.write_text(solver.read_text().replace("HDF5", "HDF5" if ending else "BINARYPROTO"))
    run_caffe(tmp_path, "steps", STEPS // 2)
    path = tmp_path / f"c_iter_{STEPS // 2}.caffemodel{ending}"
    state = read_state(path, net, read_solver(solver).type)
    ours = our_steps(tmp_path, net, read_weights(path, net), samples, STEPS, state).model.weights()
    assert worst_change(start, ours, answer(tmp_path, name, recorded=True)) < TOLERANCE


@live
def test_caffe_train_runs_an_exported_folder_and_we_go_on(tmp_path, views_file):
    solver, folder = toy_recipe(tmp_path, "paper"), tmp_path / "caffe"
    solver.write_text(solver.read_text().replace("snapshot: 10000", "snapshot: 10"))
    options = ["--out", folder, "--solver", solver, "--iterations", 20]
    run(main, "export", "--caffe", views_file, *options, "--samples", 80)
    command = [Path(CAFFE, "bin/caffe").absolute(), "train", "-solver", "solver.prototxt"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    run(main, "export", "--onnx", folder, "--out", tmp_path / "caffe.onnx")
    end, middle = load_trained(folder), load_trained(folder / "gddne_iter_10.caffemodel.h5")

    for path in folder.glob("*_iter_20.*"):
        shutil.move(path, tmp_path)
    assert "from 10" in run(main, "train", views_file, "--out", folder, "--device", "cpu")
    theirs = {f"{k} {i}": blob for k, blobs in end.weights.items() for i, blob in enumerate(blobs)}
    # Ten ever smaller steps leave changes only a few thousand roundings wide.
    assert worst_change(middle.weights, load_trained(folder).weights, theirs) < 0.01


@live
def test_caffe_resumes_a_run_folder(tmp_path, paper_model):
    folder = shutil.copytree(paper_model.parent / "run", tmp_path / "run")
    solver = folder / "solver.prototxt"
    solver.write_text(solver.read_text() + "solver_mode: CPU\n")
    theirs = run_caffe(folder, "steps", 0, "gddne_iter_300.solverstate.h5")
    ours = load_trained(paper_model.parent / "run").weights
    assert all(np.array_equal(theirs[f"{k} {i}"], b) for k in ours for i, b in enumerate(ours[k]))
