import numpy as np
import pytest

from gddne.repro.demo.products import cereal_box, soup_can
from gddne.repro.demo.turntable import draw_rgba
from gddne.repro.detect.features import load_features
from gddne.repro.detect.views import Views
from gddne.runtime.images import write_image


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    """Of boxes, and of a class with no capture."""
    files = [tmp_path_factory.mktemp("box") / "view.png" for _ in range(8)]
    for number, path in enumerate(files):
        write_image(path, draw_rgba(cereal_box(), 45 * number, 20, 128))
    rng = np.random.default_rng(0)
    anything = [np.full((*rng.integers(20, 90, 2), 4), 255, np.uint8) for _ in range(8)]
    for thing in anything:
        thing[..., :3] = rng.integers(256, size=3)
    return Views(load_features("cpu"), [files, []], anything)


def matches(views, things, category=0):
    return views.matches(things, [category] * len(things))


def test_a_whole_product_at_any_angle_is_more_alike_than_its_half_or_another(views):
    box, can = (draw_rgba(product, 35, 25, 96) for product in (cereal_box(), soup_can()))
    turned = [np.ascontiguousarray(np.rot90(box, turns)) for turns in range(4)]
    *wholes, half, other = (x.likeness for x in matches(views, [*turned, box[:48], can]))
    assert np.ptp(wholes) < 0.05
    assert min(wholes) > max(half, other) + 0.1


def test_nothing_is_like_a_class_with_no_capture(views):
    assert matches(views, [draw_rgba(cereal_box(), 0, 20, 96)], 1)[0].likeness == 0


def test_a_single_pixel_has_a_likeness(views):
    assert 0 <= matches(views, [np.full((1, 1, 4), 255, np.uint8)])[0].likeness < 0.5


def test_a_match_tells_a_turned_product_from_a_standing_one(views):
    box = draw_rgba(cereal_box(), 35, 25, 96)
    found = matches(views, [np.ascontiguousarray(np.rot90(box, turns)) for turns in range(4)])
    assert [each.is_turned for each in found] == [False, True, True, True]


def test_a_match_gives_the_gains_of_the_light(views):
    box = draw_rgba(cereal_box(), 45, 20, 96)
    plain, dimmed = matches(views, [box, np.uint8(box * [0.7, 0.8, 0.9, 1])])
    assert np.exp(plain.log_gains) == pytest.approx([1, 1, 1], abs=0.05)
    assert np.exp(dimmed.log_gains) == pytest.approx([0.7, 0.8, 0.9], abs=0.05)


def test_a_class_in_two_colours_matches_in_either(tmp_path):
    def recoloured(azimuth):
        box = draw_rgba(cereal_box(), azimuth, 20, 96)
        return np.ascontiguousarray(box[..., [2, 1, 0, 3]])

    write_image(tmp_path / "a.png", draw_rgba(cereal_box(), 30, 20, 96))
    write_image(tmp_path / "b.png", recoloured(45))
    grey = np.full((40, 40, 4), (90, 90, 90, 255), np.uint8)
    both = Views(load_features("cpu"), [sorted(tmp_path.iterdir())], [grey])
    assert matches(both, [recoloured(30)])[0].log_gains == pytest.approx([0, 0, 0], abs=0.15)
