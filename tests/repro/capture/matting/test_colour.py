import cv2
import numpy as np
import pytest
from repro.capture.filming import BLACK, CAN, WHITE, least_iou, mattes_of, over, wide_views

from gddne.runtime.errors import GddneError


def on_a_pale_base():
    views = wide_views(CAN)
    for view in views:
        view[112:, :, :3] = 234
    return views, [over(view, np.full(3, 255)) for view in views]


def test_a_pale_base_on_white_is_kept(tmp_path):
    views, photos = on_a_pale_base()
    assert least_iou(mattes_of(tmp_path, photos)[0], views) > 0.95


def test_colour_alone_refuses_a_pale_base_that_it_would_lose(tmp_path):
    with pytest.raises(GddneError, match="part missing"):
        mattes_of(tmp_path, on_a_pale_base()[1], matting="colour")


def test_colour_alone_refuses_a_disc_that_it_would_keep(tmp_path):
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, BLACK, -1, cv2.LINE_AA)
    with pytest.raises(GddneError, match="holds the disc"):
        mattes_of(tmp_path, [over(view, behind) for view in wide_views(count=8)], matting="colour")
