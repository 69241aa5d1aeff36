import cv2
import numpy as np
import pytest
from repro.capture.filming import BOX, BY_COLOUR, over, still, write_ring

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image


@pytest.mark.parametrize("matting", ["auto", "colour"])
def test_doubtful_frames_are_named_and_left_out(folder, out, matting):
    write_ring(folder, 24)
    smeared, touched = cv2.blur(still(30), (9, 1)), still(150).copy()
    touched[45:70, :50] = (224, 172, 140)
    write_image(folder / "az030.png", smeared)
    write_image(folder / "az150.png", touched)
    write_image(
        folder / "az240.png",
        cv2.warpAffine(still(240), np.float32([[1, 0, 0], [0, 1, 30]]), (112, 112), borderMode=1),
    )
    write_image(folder / "az315.png", np.broadcast_to(still(0)[0, 0], (112, 112, 3)).copy())
    captured = capture(folder, out, CaptureSettings(matting=matting))
    assert captured.left_out == {
        "az030.png": "blurred",
        "az150.png": "cut off",
        "az240.png": "cut off",
        "az315.png": "no object",
    }
    assert not {30, 150, 240, 315} & set(read_views(out).azimuth)


@pytest.mark.parametrize("behind", ["nothing there", "clutter"])
def test_failed_matting_is_an_error_and_leaves_no_views(folder, out, behind):
    rng = np.random.default_rng(0)
    clutter = cv2.resize(rng.integers(0, 256, (9, 9, 3), np.uint8), (112, 112), interpolation=0)
    for azimuth in range(0, 360, 45):
        photo = over(draw_rgba(BOX, azimuth, 20, 112), clutter)
        write_image(folder / f"az{azimuth}.png", photo if behind == "clutter" else photo * 0 + 200)
    with pytest.raises(GddneError, match="matting failed"):
        capture(folder, out, BY_COLOUR)
    assert not out.exists()


def test_a_thin_part_in_a_sparse_ring_is_not_taken_for_a_piece_of_the_set(folder, out):
    for azimuth in range(0, 360, 30):
        photo = np.full((200, 200, 3), (66, 168, 84), np.uint8)
        reach = 85 * np.array([np.cos(turn := np.radians(azimuth + 7.5)), np.sin(turn)])
        cv2.line(photo, np.int32(100 - reach), np.int32(100 + reach), (200, 40, 40), 14)
        cv2.circle(photo, (100, 100), 35, (200, 40, 40), -1)
        write_image(folder / f"el80/az{azimuth:03}.png", photo)
    assert capture(folder, out, BY_COLOUR).left_out == {}
