import numpy as np
import pytest

from gddne.repro.capture.views import Views
from gddne.repro.evaluate.baselines import Baselines
from gddne.repro.evaluate.measures import correlation, histogram_similarity, rmse


def grey(*levels):
    return np.repeat(np.array(levels, float)[None, :, None] / 255, 3, axis=2)


def test_formula_7():
    # Level 0: 3 against 1 gives 1/3. Level 9: 1 against 2 gives 1/2. Level 20: 0. 253 are empty.
    found = histogram_similarity(grey(0, 0, 0, 9), grey(0, 9, 9, 20))
    assert found == pytest.approx((1 / 3 + 1 / 2 + 253) / 256)


def test_formula_8():
    assert rmse(grey(0, 51, 255, 0), grey(0, 0, 0, 0)) == pytest.approx(((0.04 + 1) / 4) ** 0.5)


def test_formula_9():
    # Deviations (-1, 0, 1) and (-1, 1, 0): a product of 1, over sqrt(2) twice.
    assert correlation(grey(1, 2, 3), grey(1, 3, 2)) == pytest.approx(0.5)
    assert correlation(grey(5, 5, 5), grey(1, 3, 2)) == pytest.approx(0)


def test_baselines_wrap_around_and_cross_rings():
    rgba = np.full((4, 1, 1, 4), 255, np.uint8)
    rgba[:, 0, 0, 0] = 0, 100, 200, 240
    faded = Baselines(Views("x", rgba, np.array([10.0, 310, 10, 310]), np.array([0.0, 0, 40, 40])))
    assert 255 * faded.cross_fade(355, 0)[0, 0, 0] == pytest.approx(25)
    assert 255 * faded.cross_fade(355, 10)[0, 0, 0] == pytest.approx(0.75 * 25 + 0.25 * 210)
    assert 255 * faded.nearest(355, 30)[0, 0, 0] == pytest.approx(200)
