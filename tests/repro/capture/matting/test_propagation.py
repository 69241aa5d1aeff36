import numpy as np
from repro.capture.filming import BOX, film, iou, turning

from gddne.repro.capture.stage import capture
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.images import read_image


def test_frames_between_those_that_sam_sees_are_as_good(tmp_path):
    azimuths = film(tmp_path / "box/el20.mp4", turning(72, 1.2))
    captured = capture(tmp_path / "box", tmp_path / "views.h5", mattes=tmp_path / "mattes")
    assert captured.page.read_text().count("between SAM") > len(captured.frames) / 3
    for name in captured.frames:
        true = np.pad(draw_rgba(BOX, azimuths[int(name[-9:-4])], 20, 96)[..., 3], 8)
        assert (
            iou(read_image((tmp_path / "mattes" / name).with_suffix(".png"))[..., 0], true) > 0.92
        )
