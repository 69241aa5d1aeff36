import cv2
import numpy as np
import pytest
from PIL import Image
from repro.capture.filming import BOX, CAN, over, wrapped, write_matted_ring

from gddne.repro.capture.footage.opening import open_footage
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.studio import shoot
from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image

NO_TURN = {
    "shuffled": np.random.default_rng(0).permutation(24) * 15,
    "a quarter": np.arange(24) * 4,
    "a half": np.arange(24) * 7.5,
    "one and a half": np.arange(24) * 22.5,
    "two": np.arange(24) * 30,
    "two, the second between the first": np.arange(37) * 720 / 37,
}


def write_stills(folder, azimuths, product=BOX):
    for index, azimuth in enumerate(azimuths):
        write_image(folder / f"{index}.png", shoot(product, azimuth, 20, 96))


@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
@pytest.mark.parametrize("turns", NO_TURN)
def test_a_ring_that_is_not_one_turn_is_refused(folder, out, turns, product):
    write_stills(folder / "el20", NO_TURN[turns], product)
    with pytest.raises(GddneError, match="not one even turn"):
        capture(folder, out)


@pytest.mark.parametrize("azimuths", [NO_TURN["two"], [0, 20, 100, 250], [30]], ids=len)
def test_loose_photos_give_cutouts_without_angles(folder, out, azimuths):
    write_stills(folder, azimuths)
    captured = capture(folder, out)
    assert captured.views is None
    assert len(list(captured.cutouts.glob("unposed*.png"))) == len(azimuths)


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


@pytest.mark.parametrize("walks", [False, True])
def test_photos_from_a_walk_around_the_object_are_no_turn(folder, walks):
    texture = np.random.default_rng(0).integers(0, 80, (240, 320, 1), np.uint8)
    room = paint_room(3) // 2 + cv2.resize(texture, (640, 480))[..., None]
    for index in range(12):
        behind = cv2.warpAffine(
            room, cv2.getRotationMatrix2D((320, 240), 30 * index * walks, 1), (640, 480)
        )
        photo = over(shoot(BOX, 30 * index, 20, 160), behind[160:320, 240:400])
        write_image(folder / f"{index}.png", photo)
    [footage] = open_footage(folder, CaptureSettings(), [])
    assert footage.ring.is_posed is not walks


@pytest.mark.parametrize("tag", [3, 6])
def test_an_orientation_tag_that_flips_within_a_ring_is_undone(folder, out, tmp_path, tag):
    clean = read_views(capture(write_matted_ring(tmp_path / "clean", 12), out).views)
    write_matted_ring(folder, 12)
    exif = Image.Exif()
    exif[274] = tag
    for path in sorted(folder.iterdir())[4:7]:
        Image.open(path).copy().save(path, exif=exif)
    assert np.array_equal(read_views(capture(folder, out).views).rgba, clean.rgba)


@pytest.mark.parametrize("start", [0, 105])
def test_rings_of_unnamed_stills_come_into_one_phase(folder, out, start):
    write_matted_ring(folder / "el10", 24, 10, name="{index}.png")
    write_matted_ring(folder / "el30", 24, 30, start, name="{index}.png")
    azimuth = read_views(capture(folder, out).views).azimuth
    assert abs(wrapped(azimuth[24:] - azimuth[:24] - start)).max() <= (3 if start else 0)
