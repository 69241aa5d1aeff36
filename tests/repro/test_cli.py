import pytest
from toys import run

from gddne.repro.cli import main


@pytest.mark.parametrize("option", [("--keys", 4), ("--samples", 9), ("--iterations", 5)])
def test_export_refuses_an_option_that_it_would_ignore(tmp_path, fast_model, option):
    command = ["export", "--onnx", fast_model.parent / "run", "--out", tmp_path / "a.onnx"]
    assert f"{option[0]}: it has no effect" in run(main, *command, *option, fails=True)


def test_a_budget_of_nothing_is_refused(tmp_path, views_file):
    command = ["experiment", "table1", views_file, "--out", tmp_path, "--budget", 0]
    assert "--budget" in run(main, *command, fails=True)
