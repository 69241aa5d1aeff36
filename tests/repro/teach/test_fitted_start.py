import numpy as np
import pytest
import torch
from toys import toy_recipe, toy_views

from gddne.prototxt.fillers import initial_weights
from gddne.prototxt.solver import read_recipe
from gddne.repro.net.model import CaffeNet
from gddne.repro.teach.fitted_start import fast_layers_of, fit_start
from gddne.repro.teach.flow import FlowTeacher
from gddne.repro.teach.lattice import plan_lattice
from gddne.repro.teach.teacher import make_targets
from gddne.runtime.model.poses import view_codes


@pytest.mark.parametrize("pixels", [32, 128])
def test_the_fitted_start_draws_the_keys_before_any_training(tmp_path, pixels):
    solver = toy_recipe(tmp_path, "fast", pixels, fc=16)
    net = read_recipe(solver)[1].without_depth()
    keys, layers, weights = (
        toy_views(pixels, 8, (25,)),
        fast_layers_of(net),
        initial_weights(net, 0),
    )
    lattice = plan_lattice(keys.poses, *layers.widths)
    fit_start(weights, layers, lattice, make_targets(FlowTeacher(keys), keys, lattice))
    inputs = {"view": torch.from_numpy(view_codes(keys.poses)), "transform": torch.zeros(8, 8)}
    matte = CaffeNet(net, weights)(**inputs)["matte"].detach().numpy()[:, 0]
    assert np.mean((matte > 0.5) == (keys.rgba[..., 3] > 127)) > 0.97


def test_only_a_net_like_the_fast_one_can_be_fitted():
    assert fast_layers_of(read_recipe("paper")[1]) is None
    assert [len(fast_layers_of(read_recipe("fast", n)[1]).stages) for n in (128, 256)] == [3, 4]
