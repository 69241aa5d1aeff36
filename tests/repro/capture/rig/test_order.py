import numpy as np
import pytest
from repro.capture.filming import BOX, CAN, NO_TURN, write_stills

from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.runtime.errors import GddneError


@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
@pytest.mark.parametrize("turns", NO_TURN)
def test_a_ring_that_is_not_one_turn_is_refused(folder, out, turns, product):
    write_stills(folder / "el20", NO_TURN[turns], product)
    with pytest.raises(GddneError, match="not one even turn"):
        capture(folder, out)


@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
@pytest.mark.parametrize("closing", [0, 1])
@pytest.mark.parametrize("count", [12, 25])
def test_one_turn_gets_its_angles_even_if_it_ends_where_it_began(
    folder, out, count, closing, product
):
    azimuths = np.arange(count + closing) * 360 / count
    write_stills(folder, azimuths + 20, product)
    captured = capture(folder, out)
    assert read_views(out).azimuth == pytest.approx(azimuths[:count])
    assert list(captured.left_out.values()) == ["repeats the first"] * closing
