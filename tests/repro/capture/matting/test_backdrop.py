import cv2
import numpy as np
from repro.capture.filming import BOX, BY_COLOUR, iou, over

from gddne.repro.capture.stage import capture
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.images import read_image, write_image


def test_a_blank_shot_keys_a_busy_set(folder, out, tmp_path):
    room = cv2.resize(paint_room(3), (160, 160), interpolation=cv2.INTER_AREA) // 2 + np.uint8(
        (0, 90, 110)
    )
    write_image(folder / "blank.png", room)
    views = [draw_rgba(BOX, azimuth, 20, 160) for azimuth in range(0, 360, 90)]
    for index, view in enumerate(views):
        write_image(folder / f"{index}.png", over(view, room * 0.95))
    capture(folder, out, BY_COLOUR, mattes=tmp_path / "mattes")
    assert iou(read_image(tmp_path / "mattes/1.png")[..., 0], views[1][..., 3]) > 0.95
