import cv2
import numpy as np
import pytest
from repro.capture.filming import (
    BLACK,
    BLUE,
    BOX,
    GREEN,
    WHITE,
    each_matting,
    iou,
    mug,
    over,
    pack_shot,
    still,
)

from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.cutout_names import shadow_path
from gddne.runtime.images import read_image


@pytest.mark.parametrize(
    ("backdrop", "matting"),
    [*((each, "colour") for each in (WHITE, GREEN, BLUE, BLACK, (0, 0, 0))), (WHITE, "auto")],
)
def test_the_shadow_is_a_layer_and_not_part_of_the_matte(tmp_path, backdrop, matting):
    matte, cutout = pack_shot(tmp_path, still(55, 30, backdrop, 160), matting)
    assert iou(matte, draw_rgba(BOX, 55, 30, 160)[..., 3]) > 0.97
    shadow = read_image(shadow_path(cutout))[read_image(cutout, alpha=True)[..., 3] == 0]
    assert shadow.max() / 255 == pytest.approx(0 if max(backdrop) < 30 else 0.3, abs=0.06)


@each_matting
def test_a_grey_object_on_white_is_told_from_its_shadow(tmp_path, matting):
    rgba = mug((190, 190, 187), (190, 190, 187))
    shadow = cv2.GaussianBlur(np.roll(rgba[..., 3], (14, -22), (0, 1)) / 255, (0, 0), 4)
    photo = over(rgba, (1 - 0.35 * shadow[..., None]) * WHITE)
    assert iou(pack_shot(tmp_path, photo, matting)[0], rgba[..., 3]) > 0.96
