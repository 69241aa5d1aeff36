import cv2
import numpy as np
import pytest
from toys import photographed, product

from gddne.repro.capture.rig.cameras import with_cameras
from gddne.repro.capture.views import read_views, write_views
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.model.cameras import Camera

EVEN = np.arange(0, 360, 12.0)


def middles(views):
    moments = [cv2.moments(view[..., 3].copy()) for view in views.rgba]
    return np.array([(each["m10"], each["m01"]) for each in moments]) / [
        [m["m00"]] for m in moments
    ]


@pytest.mark.parametrize("turn", [1, -1])
def test_heights_that_are_guessed_wrong_are_measured(turn, tmp_path):
    poses = [(azimuth, height) for height in (20, 32) for azimuth in range(0, 360, 30)]
    true = {20: 12, 32: 41}
    views = photographed([draw_rgba(product(), turn * a, true[h], 200) for a, h in poses], poses)
    write_views(tmp_path / "views.h5", with_cameras(views))
    fitted = read_views(tmp_path / "views.h5")
    assert fitted.rig.turn == turn
    assert [Camera(*ring).elevation for ring in fitted.rig.rings] == pytest.approx([12, 41], abs=2)
    # A steady capture is stored as it was stated and shot.
    assert np.array_equal(fitted.poses, views.poses)
    assert np.array_equal(fitted.rgba, views.rgba)
    assert fitted.full_size == views.full_size


def test_the_steps_of_a_table_turned_by_hand_are_measured():
    steps = np.random.default_rng(0).uniform(7, 17, len(EVEN))
    true = (np.cumsum(steps) - steps[0]) * 360 / steps.sum()
    views = photographed([draw_rgba(product(), a, 25, 256) for a in true], [(a, 25) for a in EVEN])
    assert np.abs(EVEN - true).max() > 10
    assert np.abs(with_cameras(views).azimuth - true).max() < 2


def test_views_from_a_knocked_camera_are_moved_back():
    pictures, poses = [draw_rgba(product(), a, 25, 256) for a in EVEN], [(a, 25) for a in EVEN]
    knocked = [
        np.roll(each, (-8, 10), (0, 1)) if n % 7 < 3 else each for n, each in enumerate(pictures)
    ]
    views = photographed(knocked, poses, 128)

    def jumps(views):
        return np.abs(np.diff(middles(views), 2, axis=0)).max()

    natural = jumps(photographed(pictures, poses, 128))
    assert jumps(views) > 2 * natural
    assert jumps(with_cameras(views)) < 1.25 * natural  # the new frame is a little tighter


def test_pictures_of_no_one_turn_get_no_cameras(capsys):
    rng = np.random.default_rng(0)
    pictures = [draw_rgba(product(), rng.uniform(0, 360), rng.uniform(-60, 80), 128) for _ in EVEN]
    views = photographed(
        [np.rot90(each, n).copy() for n, each in enumerate(pictures)], [(a, 25) for a in EVEN]
    )
    assert with_cameras(views) is views
    assert "no cameras fit" in capsys.readouterr().err
