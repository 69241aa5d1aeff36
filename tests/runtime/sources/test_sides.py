import numpy as np
import pytest
from toys import product

from gddne.repro.demo.turntable import Face, Product, draw_rgba
from gddne.runtime.cutout_names import posed_name
from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image
from gddne.runtime.model.poses import azimuth_apart, sample_poses
from gddne.runtime.sources.find import find_sources
from gddne.runtime.sources.sides import measure_sides
from gddne.runtime.sources.source import SpriteNeeds


def filmed(folder, box, start=0):
    for azimuth in range(0, 360, 10):
        picture = draw_rgba(box, azimuth - start, 12, 96)
        write_image(folder / posed_name(azimuth, 12), picture)
    return folder


@pytest.mark.parametrize("start", [0, 130, 250])
def test_the_front_is_the_widest_printed_face(tmp_path, start):
    faces = list(product().faces)
    faces[2] = Face(faces[2].corners, np.full((8, 8, 3), 200, np.uint8))
    (source,) = find_sources([filmed(tmp_path, Product("box", faces), start)], SpriteNeeds())
    sides = measure_sides(source, 0, None, 1)
    assert azimuth_apart(sides.front, start) <= 10
    assert not sides.bulk.is_two_faced
    assert np.divide(sides.bulk[:2], sides.bulk.height) == pytest.approx((0.74, 0.32), abs=0.1)


def test_azimuth_keeps_the_views_from_those_sides(tmp_path, shaped_model):
    needs = SpriteNeeds(views=200, azimuth=(-30, 20))
    cutouts, model = (
        find_sources([path], needs)[0] for path in (filmed(tmp_path, product()), shaped_model)
    )
    assert sorted(cutouts.angles()[0][:, 0]) == [0, 10, 20, 330, 340, 350]
    azimuths = (sample_poses(model.covered, np.arange(200), 0)[:, 0] + 180) % 360 - 180
    assert -30 <= azimuths.min() < -28 < 18 < azimuths.max() <= 20
    with pytest.raises(GddneError, match="within --azimuth"):
        find_sources([tmp_path], SpriteNeeds(azimuth=(1, 9)))
