import h5py
import numpy as np
import pytest
from toys import toy_recipe

from gddne.prototxt.fillers import initial_weights
from gddne.prototxt.run import save_snapshot
from gddne.prototxt.snapshot import SolverState, read_weights, state_path
from gddne.prototxt.solver import read_recipe
from gddne.runtime.errors import GddneError


@pytest.fixture
def saved(tmp_path):
    _, net = read_recipe(toy_recipe(tmp_path, "paper"))
    history = [np.zeros(param.shape, np.float32) for param in net.params()] * 2
    return net, save_snapshot(tmp_path, net, initial_weights(net, 0), SolverState(7, history, 2))


def test_the_layout_is_caffes(saved):
    net, path = saved
    with h5py.File(path) as file:
        assert set(file["data"]) == {layer.name for layer in net.layers}
        assert file["data/deconv4/0"].shape == (44, 3, 4, 4)
        assert file["data/deconv4/1"].dtype == np.float32
    with h5py.File(state_path(path)) as file:
        assert (file["iter"][:].tolist(), file["current_step"][:].tolist()) == ([7], [2])
        assert file["learned_net"].dtype == f"S{len(path.name) + 1}"
        assert len(file["history"]) == 4 * len(net.learnable)


def test_a_missing_layer_is_an_error(saved):
    net, path = saved
    with h5py.File(path, "r+") as file:
        del file["data/fc3"]
    with pytest.raises(GddneError, match="fc3"):
        read_weights(path, net)


def test_another_nets_snapshot_is_an_error(saved, tmp_path):
    _, wider = read_recipe(toy_recipe(tmp_path / "wider", "paper", fc=72))
    with pytest.raises(GddneError, match=r"fc1_v.*\(72, 4\)"):
        read_weights(saved[1], wider)


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved[1], "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(GddneError, match="Upgrade"):
        read_weights(saved[1], saved[0])


@pytest.mark.parametrize("name", ["cut.caffemodel.h5", "cut.caffemodel"])
@pytest.mark.parametrize("length", [0, 100, 50_000])
def test_a_truncated_file_is_named(saved, tmp_path, name, length):
    (tmp_path / name).write_bytes(saved[1].read_bytes()[:length])
    with pytest.raises(GddneError, match=name):
        read_weights(tmp_path / name, saved[0])
