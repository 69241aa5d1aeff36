import numpy as np
import pytest
from repro.capture.filming import least_iou, mattes_of, side_by_side

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image


def test_a_hint_may_be_for_another_photo(tmp_path):
    photo, wanted = side_by_side()
    photos = [np.ascontiguousarray(photo[:, ::-1]), photo]
    mattes, _ = mattes_of(tmp_path, photos, "", point=(224, 100), hint_photo="1.png")
    assert least_iou(mattes, [wanted[:, ::-1], wanted]) > 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"point": (400, 10)}, r"outside 0\.png, which is 300x180"),
        ({"point": (1, 1), "hint_photo": "b.png"}, "no photo 'b.png'"),
        ({"point": (1, 1), "box": (1, 1, 9, 9)}, "cannot be given with --box"),
        ({"box": (5, 5, 0, 9)}, "no area"),
        ({"point": (1, 1), "matting": "colour"}, "no use for a hint"),
    ],
)
def test_a_bad_hint_names_its_fault(tmp_path, settings, message):
    write_image(tmp_path / "object/0.png", side_by_side()[0])
    with pytest.raises(GddneError, match=message):
        capture(tmp_path / "object", tmp_path / "views.h5", CaptureSettings(**settings))
