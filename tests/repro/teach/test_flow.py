import numpy as np
import pytest
from toys import toy_views

from gddne.repro.evaluate import baselines
from gddne.repro.evaluate.measures import rmse
from gddne.repro.teach.field import on_black, to_field
from gddne.repro.teach.flow import Arc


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
