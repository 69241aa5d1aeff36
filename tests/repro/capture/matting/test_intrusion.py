import cv2
import numpy as np
from repro.capture.filming import WHITE, mattes_of, over, wide_views

SKIN = (214, 160, 130)


def test_a_frame_in_which_a_hand_touches_the_object_is_left_out(tmp_path):
    photos = [over(view, np.array(WHITE)) for view in wide_views(count=12)]
    cv2.line(photos[4], (240, 60), (175, 80), SKIN, 24)
    for finger in range(4):
        cv2.line(photos[4], (175, 72 + 5 * finger), (135, 66 + 9 * finger), SKIN, 6, cv2.LINE_AA)
    [(name, reason)] = mattes_of(tmp_path, photos)[1].left_out.items()
    assert name == "el28/4.png"
    assert reason in ("something touches it", "cut off")  # the latter if SAM takes in the whole arm
