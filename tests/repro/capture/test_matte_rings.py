import numpy as np
import pytest
from PIL import Image
from repro.capture.filming import BOX, write_matted_ring, write_ring

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.images import image_size_wh, read_image, write_image


def test_rgba_stills_keep_their_own_matte(folder, out, tmp_path):
    rgba = draw_rgba(BOX, 0, 20, 64)
    rgba[30:34, 30:34, 3] = 77
    write_image(write_matted_ring(folder) / "az000.png", rgba)
    capture(folder, out, cutouts=tmp_path / "cut")
    cutout = read_image(tmp_path / "cut/el15_az000.00.png", alpha=True)
    assert np.array_equal(cutout[cutout[..., 3] > 0], rgba[rgba[..., 3] > 0])


def test_the_users_masks_and_settings_hold_beside_a_matte_folder(folder, out, tmp_path, capsys):
    write_ring(folder, 4)
    mask = np.zeros(image_size_wh(folder / "az000.png")[::-1], np.uint8)
    mask[40:80, 40:80] = 255
    for name in ("az000.png", "az090_mask.png"):
        write_image(folder / "masks" / name, mask)
    (folder / "capture.yaml").write_text("rings: 33\nmatting: colour\nkeep-doubtful: true\n")
    capture(folder, out, mattes=tmp_path / "mattes")
    assert (read_image(tmp_path / "mattes/az000.png")[..., 0] == mask).all()
    assert read_views(out).elevation.tolist() == [33] * 4
    assert "az090_mask.png" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["grey", "0 and 1", "palette"])
def test_supplied_masks_are_used_as_they_are_and_nothing_else_runs(folder, out, tmp_path, kind):
    shape = np.zeros((64, 64), np.uint8)
    shape[10:50, 20:40] = 1
    mask = Image.fromarray(shape * np.uint8(255 if kind == "grey" else 1))
    if kind == "palette":
        mask.putpalette([0, 0, 0, 128, 0, 0])
    (folder / "masks").mkdir(parents=True)
    for azimuth in (0, 90, 180, 270):
        noise = np.random.default_rng(azimuth).integers(0, 256, (64, 64, 3), np.uint8)
        write_image(folder / f"az{azimuth}.png", noise)
        mask.save(folder / f"masks/az{azimuth}.png")
    no_weights = CaptureSettings(matting_weights=tmp_path)
    assert not capture(folder, out, no_weights, mattes=tmp_path / "mattes").left_out
    assert np.array_equal(read_image(tmp_path / "mattes/az90.png")[..., 0], shape * 255)
