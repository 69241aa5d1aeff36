"""A run that is stopped and resumed equals one that was not, bit for bit."""

import signal

import numpy as np
import pytest
from toys import toy_recipe

from gddne.prototxt.run import load_trained
from gddne.prototxt.snapshot import snapshots
from gddne.repro.train.settings import TrainSettings
from gddne.repro.train.stage import train
from gddne.repro.train.update import Updater


@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_ctrl_c_then_the_same_command(tmp_path, views_file, monkeypatch, recipe):
    settings = TrainSettings(str(toy_recipe(tmp_path, recipe)), iterations=14, keys=8, device="cpu")
    unbroken = load_trained(train(views_file, tmp_path / "unbroken", settings)).weights
    step = Updater.step

    def step_and_interrupt(self):
        step(self)
        if self.iteration in (3, 9):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Updater, "step", step_and_interrupt)
    for stop in (3, 9):
        with pytest.raises(KeyboardInterrupt):
            train(views_file, tmp_path / "broken", settings)
        assert snapshots(tmp_path / "broken")[-1][0] == stop
    resumed = load_trained(train(views_file, tmp_path / "broken", settings)).weights
    assert [iteration for iteration, _ in snapshots(tmp_path / "broken")] == [14]
    assert all(np.array_equal(a, b) for k in unbroken for a, b in zip(resumed[k], unbroken[k]))
