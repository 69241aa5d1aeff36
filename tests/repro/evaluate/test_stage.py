import json

import pytest
from toys import run

from gddne.repro.cli import main
from gddne.repro.evaluate.stage import evaluate


def test_the_fast_recipe_beats_both_baselines_on_unseen_views(fast_model, views_file):
    report = json.loads(run(main, "eval", fast_model, views_file, "--json"))
    assert {group: row["model"]["views"] for group, row in report.items()} == {
        "key_views": 24,
        "held_out_azimuths": 24,
        "held_out_elevations": 24,
    }
    for group in ("held_out_azimuths", "held_out_elevations"):
        errors = [report[group][method]["rmse"] for method in ("model", "cross_fade", "nearest")]
        assert errors == sorted(errors)
    from_run = evaluate(fast_model.parent / "run", views_file, "cpu")
    assert from_run["key_views"]["model"] == pytest.approx(report["key_views"]["model"], abs=2e-3)
    assert {"loss.png", "views.png"} <= {
        path.name for path in (fast_model.parent / "run").iterdir()
    }
