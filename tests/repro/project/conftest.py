import pytest
from toys import run, toy_recipe

from gddne.repro.cli import main


@pytest.fixture
def build(tmp_path, rooms):
    def command(*more, out=tmp_path / "project", fails=False):
        options = ["--solver", toy_recipe(tmp_path, "fast", fc=20), "--pixels", 32, "--out", out]
        options += ["--iterations", 1, "--count", 2, "--size", "64x48", "--backgrounds", rooms]
        return run(main, "build", tmp_path / "footage", *options, *more, fails=fails)

    return command
