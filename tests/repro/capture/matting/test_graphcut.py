import itertools

import numpy as np

from gddne.repro.capture.matting.graphcut import minimum_cut


def test_the_cut_is_the_best_of_all_labellings():
    rng = np.random.default_rng(0)
    evidence, across, down = rng.integers([[[-4]], [[0]], [[0]]], 4, (3, 3, 4)).astype(np.float32)

    def worth(mask):
        parted = (np.diff(mask, axis=1) != 0) * across[:, :-1]
        return (
            (mask * evidence).sum()
            - parted.sum()
            - ((np.diff(mask, axis=0) != 0) * down[:-1]).sum()
        )

    masks = np.array(list(itertools.product((0, 1), repeat=12))).reshape(-1, 3, 4)
    assert worth(minimum_cut(evidence, across, down).astype(int)) == max(map(worth, masks))
