import cv2
import numpy as np
import pytest
from repro.capture.filming import GREEN, each_matting, iou, mug, over, pack_shot, wheel


@each_matting
@pytest.mark.parametrize(
    ("backdrop", "ink"),
    [((255,) * 3, (246,) * 3), ((0, 0, 0), (12, 12, 12)), (GREEN, (45, 150, 60))],
)
def test_a_handle_is_open_and_print_in_the_backdrops_colour_solid(tmp_path, backdrop, ink, matting):
    matte, _ = pack_shot(tmp_path, over(mug((200, 60, 50), ink), np.array(backdrop)), matting)
    assert (matte[10, 10], matte[100, 152], matte[100, 80]) == (0, 0, 255)


def test_a_slot_that_shows_the_screen_in_shade_is_open(tmp_path):
    block = np.zeros((200, 200, 4), np.uint8)
    block[40:160, 40:160] = 40, 45, 90, 255
    block[88:112, 70:130] = 0
    light = np.ones((200, 200))
    light[60:178, 60:178] = 0.65
    screen = cv2.blur(light, (9, 9))[..., None] * GREEN
    matte, _ = pack_shot(tmp_path, over(block, screen), "colour")
    assert (matte[100, 100], matte[70, 100]) == (0, 255)


@each_matting
def test_the_backdrop_shows_between_a_wheels_spokes(tmp_path, matting):
    matte, _ = pack_shot(tmp_path, over(wheel(), np.full(3, 250)), matting)
    assert matte[78, 152] == 0
    assert iou(matte, wheel()[..., 3]) > 0.9
