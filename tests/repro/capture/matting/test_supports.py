import cv2
import numpy as np
import pytest
from repro.capture.filming import (
    BOX,
    CAN,
    ROOM,
    WHITE,
    least_iou,
    mattes_of,
    over,
    paper_with_disc,
    wide_views,
)

SETS = {
    "dark disc": paper_with_disc((40, 40, 44)),
    "pale disc": paper_with_disc((205, 205, 205)),
    "room": ROOM,
}


@pytest.mark.parametrize("behind", SETS)
@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
def test_the_disc_its_cable_and_the_room_are_not_the_object(tmp_path, product, behind):
    views = wide_views(product, 6)
    mattes, captured = mattes_of(tmp_path, [over(view, SETS[behind]) for view in views])
    assert least_iou(mattes, views) > 0.95
    assert not captured.left_out


def test_a_round_base_is_kept_if_the_user_says_that_it_is_no_disc(tmp_path):
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, (40, 40, 44), -1, cv2.LINE_AA)
    mattes, _ = mattes_of(tmp_path, [over(view, behind) for view in wide_views()], disc="no")
    assert [matte[124, 45] for matte in mattes] == [255] * 4
