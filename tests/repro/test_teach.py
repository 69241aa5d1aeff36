import numpy as np
import pytest
import torch
from toys import toy_recipe, toy_views

from gddne.prototxt.fillers import initial_weights
from gddne.prototxt.solver import read_recipe
from gddne.repro.evaluate import baselines
from gddne.repro.evaluate.measures import rmse
from gddne.repro.net.model import CaffeNet
from gddne.repro.teach.field import on_black, to_field
from gddne.repro.teach.fitted_start import fast_layers_of, fit_start
from gddne.repro.teach.flow import Arc, FlowTeacher
from gddne.repro.teach.lattice import Lattice, node_shares, plan_lattice
from gddne.repro.teach.teacher import make_targets
from gddne.runtime.model.poses import view_codes


def test_a_field_stands_for_its_view():
    view = toy_views(96, 24, (25,)).rgba[2]
    assert np.abs(on_black(to_field(view)) - baselines.on_black(view)).max() < 0.03


@pytest.mark.parametrize("direction", [1, -1])
def test_in_betweens_beat_a_cross_fade_whichever_way_the_table_turns(direction):
    rgba = toy_views(96, 48, (25,)).rgba[np.arange(48) * direction]
    track = Arc(np.arange(24) * 15.0, lambda at: to_field(rgba[2 * at]), 40, loops=True)
    ours, faded = [], []
    for index in (1, 7, 19, 47):
        before, real, after = (baselines.on_black(rgba[(index + n) % 48]) for n in (-1, 0, 1))
        ours.append(rmse(on_black(track.at(index * 7.5)), real))
        faded.append(rmse((before + after) / 2, real))
    assert np.mean(ours) < 0.6 * np.mean(faded)


@pytest.mark.parametrize("elevations", [[20], [-30, 0, 10, 90]])
def test_nodes_share_every_pose_and_own_their_own(elevations):
    lattice = Lattice(7 + np.arange(36) * 10.0, np.array(elevations, float))
    nodes = np.array([(a, e) for e in lattice.elevations for a in lattice.azimuths])
    assert np.allclose(node_shares(lattice, view_codes(nodes)), np.eye(len(nodes)), atol=1e-4)
    poses = np.random.default_rng(0).uniform([0, elevations[0]], [360, elevations[-1]], (500, 2))
    shares = node_shares(lattice, view_codes(poses))
    assert np.allclose(shares.sum(1), 1, atol=0.02)
    assert (shares > 0.01).sum(1).max() <= 3


@pytest.mark.parametrize("pixels", [32, 128])
def test_the_fitted_start_draws_the_keys_before_any_training(tmp_path, pixels):
    solver = toy_recipe(tmp_path, "fast", pixels, fc=16)
    _, net = read_recipe(solver)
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
