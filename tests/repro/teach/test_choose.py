from dataclasses import replace

import numpy as np
from toys import toy_recipe

from gddne.prototxt.run import load_trained
from gddne.prototxt.snapshot import snapshots
from gddne.repro.capture.views import read_views
from gddne.repro.teach.choose import choose_teacher
from gddne.repro.teach.flow import FlowTeacher
from gddne.repro.teach.training_set import choose_keys
from gddne.repro.train.plan import plan_run
from gddne.repro.train.settings import TrainSettings


def test_cameras_that_do_not_explain_left_out_views_give_way_to_flow(shaped_model):
    keys = choose_keys(read_views(shaped_model.with_name("views.h5")), 6, None)
    rings = keys.rig.rings.copy()
    rings[1, 0] += 70  # the upper ring is out of phase
    teacher, shaped, reason = choose_teacher(replace(keys, rig=replace(keys.rig, rings=rings)))
    assert isinstance(teacher, FlowTeacher)
    assert shaped is None
    assert "IoU" in reason


def test_views_with_no_cameras_give_a_model_with_no_depth(fast_model):
    trained = load_trained(fast_model.with_name("run"))
    assert (trained.net.outputs, trained.texture) == (["rgb", "matte"], None)
    assert np.ptp([each.elevation_from for each in trained.card.covered]) == 30


def test_a_start_from_weights_keeps_the_heads_that_they_have(shaped_model, fast_model, tmp_path):
    for model, width, outputs in ((fast_model, 128, 2), (shaped_model, 256, 3)):
        solver = str(toy_recipe(tmp_path, "fast", fc=width))
        settings = TrainSettings(solver, weights=snapshots(model.with_name("run"))[-1][1])
        plan = plan_run(shaped_model.with_name("views.h5"), tmp_path / "run", settings)
        assert len(plan.net.outputs) == outputs
