import numpy as np
import pytest
from runtime.scenes.making import labels

from gddne.runtime.images import write_image


def test_a_name_that_ends_in_el_states_no_elevation(tmp_path):
    write_image(tmp_path / "towel2/az030.png", np.full((40, 40, 4), 255, np.uint8))
    assert {label.pose for label in labels(tmp_path, 2)} == {None}


@pytest.mark.parametrize(("alpha", "stray"), [(255, np.s_[5, 5]), (12, np.s_[:3]), (9, np.s_[:])])
def test_stray_alpha_does_not_shrink_a_cutout(tmp_path, alpha, stray):
    image = np.zeros((300, 300, 4), np.uint8)
    image[..., 3][stray] = alpha
    image[100:200, 110:170] = image[120:180, 185:200] = 255  # a body, and a piece apart from it
    write_image(tmp_path / "thing/a.png", image)
    plain = {"objects": 1, "rotation": 0, "truncation": 0, "scale": 0.5}
    (label,) = labels(tmp_path, 1, **plain)
    assert label.xywh[2:] == pytest.approx((54, 60), abs=2)
