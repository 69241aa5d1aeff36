import numpy as np
from repro.capture.filming import ROOM, least_iou, mattes_of, over, wide_views


def test_a_loose_photo_that_lacks_the_object_is_left_out(tmp_path):
    views = wide_views()
    photos = [over(view, np.roll(ROOM, 50 * index, 1)) for index, view in enumerate(views)]
    mattes, captured = mattes_of(tmp_path, [*photos, ROOM], "")
    assert captured.left_out == {"4.png": "no object"}
    assert least_iou(mattes[:4], views) > 0.95
