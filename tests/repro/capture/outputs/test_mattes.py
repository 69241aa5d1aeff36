from dataclasses import replace

import pytest
from repro.capture.filming import FEW_FRAMES, film, listing, turning, write_matted_ring

from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, write_image


def test_a_corrected_matte_is_used_kept_and_tied_to_its_photo(folder, out, tmp_path):
    mattes = tmp_path / "mattes"
    capture(write_matted_ring(folder), out, mattes=mattes)
    matte = read_image(mattes / "az090.png")
    matte[28:36] = 0
    write_image(mattes / "az090.png", matte)
    corrected = (mattes / "az090.png").read_bytes()
    (folder / "az315.png").unlink()

    views = read_views(capture(folder, out, mattes=mattes).views)
    assert views.azimuth[views.rgba[:, 64, 64, 3] == 0].tolist() == [90]
    assert listing(mattes)["az090.png"] == corrected
    assert "az315.png" not in listing(mattes)

    write_matted_ring(folder, start=20)
    with pytest.raises(GddneError, match="earlier version"):
        capture(folder, out, mattes=mattes)
    assert listing(mattes)["az090.png"] == corrected


def test_a_frames_matte_can_be_corrected(tmp_path):
    film(tmp_path / "box/clip.mp4", turning(30, 1.3))
    run = tmp_path / "box", tmp_path / "views.h5", replace(FEW_FRAMES, ring_frames=18)
    frame = tmp_path / "mattes" / capture(*run, mattes=tmp_path / "mattes").frames[2]
    matte = read_image(frame.with_suffix(".png"))
    assert matte.shape == read_image(frame).shape
    matte[50:62, 50:62] = 0
    write_image(frame.with_suffix(".png"), matte)
    views = read_views(capture(*run, mattes=tmp_path / "mattes").views)
    assert views.rgba[:, 64, 64, 3].tolist() == [255, 255, 0, *[255] * 15]
