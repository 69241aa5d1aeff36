import numpy as np
import pytest

from gddne.repro.teach.lattice import Lattice, node_shares
from gddne.runtime.model.poses import view_codes


@pytest.mark.parametrize("elevations", [[20], [-30, 0, 10, 90]])
def test_nodes_share_every_pose_and_own_their_own(elevations):
    lattice = Lattice(7 + np.arange(36) * 10.0, np.array(elevations, float))
    nodes = np.array([(a, e) for e in lattice.elevations for a in lattice.azimuths])
    assert np.allclose(node_shares(lattice, view_codes(nodes)), np.eye(len(nodes)), atol=1e-4)
    poses = np.random.default_rng(0).uniform([0, elevations[0]], [360, elevations[-1]], (500, 2))
    shares = node_shares(lattice, view_codes(poses))
    assert np.allclose(shares.sum(1), 1, atol=0.02)
    assert (shares > 0.01).sum(1).max() <= 3
