import numpy as np
from toys import toy_views

from gddne.repro.evaluate import baselines
from gddne.repro.teach.field import on_black, to_field


def test_a_field_stands_for_its_view():
    view = toy_views(96, 24, (25,)).rgba[2]
    assert np.abs(on_black(to_field(view)) - baselines.on_black(view)).max() < 0.03
