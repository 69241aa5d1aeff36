import cv2
import numpy as np
import pytest
from repro.capture.filming import BOX, FEW_FRAMES, film, over, turning

from gddne.repro.capture.footage.opening import open_footage
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.images import write_image


@pytest.mark.parametrize("walks", [False, True])
def test_photos_from_a_walk_around_the_object_are_no_turn(folder, walks):
    texture = np.random.default_rng(0).integers(0, 80, (240, 320, 1), np.uint8)
    room = paint_room(3) // 2 + cv2.resize(texture, (640, 480))[..., None]
    for index in range(12):
        behind = cv2.warpAffine(
            room, cv2.getRotationMatrix2D((320, 240), 30 * index * walks, 1), (640, 480)
        )
        photo = over(draw_rgba(BOX, 30 * index, 20, 160), behind[160:320, 240:400])
        write_image(folder / f"{index}.png", photo)
    [footage] = open_footage(folder, CaptureSettings(), [])
    assert footage.ring.is_posed is not walks


def test_a_clip_that_is_not_called_a_turn_and_is_none_gives_sharp_varied_cutouts(tmp_path):
    azimuths = film(
        tmp_path / "box/IMG_1.mov", turning(100, 0.5, idle=30), blurred=range(1, 200, 2)
    )
    captured = capture(tmp_path / "box", tmp_path / "out/views.h5", FEW_FRAMES)
    numbers = [int(path.name.split(".")[0][-5:]) for path in captured.cutouts.glob("*.shot.jpg")]
    assert captured.views is None
    assert len(numbers) >= 10
    assert np.ptp(azimuths[numbers]) > 160
    assert len(set(azimuths[numbers])) == len(numbers)
    assert not [number for number in numbers if number % 2]
