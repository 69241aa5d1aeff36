import pytest
from repro.capture.filming import NO_TURN, listing, write_matted_ring, write_ring, write_stills

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.runtime.cutout_names import pose_of, shadow_path
from gddne.runtime.errors import GddneError


def test_photos_posed_by_hand_give_cutouts_only(folder, out):
    write_ring(folder, 2, name="el1_az{index}.jpg")
    captured = capture(folder, out, CaptureSettings(matting="colour", unposed=True))
    assert captured.views is None
    assert not out.exists()
    cutouts = [path for path in captured.cutouts.glob("*.png") if shadow_path(path).exists()]
    assert [pose_of(path) for path in cutouts] == [None, None]


def test_outputs_inside_the_capture_folder_are_not_read_as_photos(folder):
    run = write_matted_ring(folder), folder / "views.h5"
    first = capture(*run, cutouts=folder / "cut", mattes=folder / "fixes")
    assert capture(*run).frames == first.frames


def test_outputs_that_would_overwrite_the_photos_are_refused(folder, out):
    before = listing(write_matted_ring(folder))
    for wrong in ({"out": folder / "az000.png"}, {"out": out, "mattes": folder}):
        with pytest.raises(GddneError):
            capture(folder, **wrong)
    assert listing(folder) == before


@pytest.mark.parametrize("azimuths", [NO_TURN["two"], [0, 20, 100, 250], [30]], ids=len)
def test_loose_photos_give_cutouts_without_angles(folder, out, azimuths):
    write_stills(folder, azimuths)
    captured = capture(folder, out)
    assert captured.views is None
    assert len(list(captured.cutouts.glob("unposed*.png"))) == len(azimuths)
