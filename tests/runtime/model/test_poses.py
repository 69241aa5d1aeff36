import numpy as np

from gddne.runtime.model.poses import covered, sample_poses


def test_only_covered_poses_are_drawn():
    low = [(azimuth, 10) for azimuth in range(0, 360, 10)]
    high = [(azimuth % 360, 30) for azimuth in range(300, 430, 10)]
    poses = np.array([*low, *high, (5, 90)], float)
    azimuth, elevation = sample_poses(covered(poses, between_rings=True), np.arange(3000), seed=0).T
    assert set(azimuth[elevation > 30]) == {5}
    assert set(elevation[(azimuth > 60) & (azimuth < 300)]) == {10}
    assert np.histogram(azimuth[elevation == 10], 12, (0, 360))[0].min() > 40
    assert ((elevation > 10) & (elevation < 30)).sum() > 1000
    assert set(sample_poses(covered(poses, False), np.arange(3000), seed=0)[:, 1]) <= {10, 30, 90}
