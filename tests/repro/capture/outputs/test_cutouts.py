import pytest
from repro.capture.filming import listing, still, write_matted_ring

from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image


def test_a_reshoot_replaces_our_cutouts_and_nothing_else(folder, out, tmp_path):
    cut = tmp_path / "cut"
    write_image(cut / "mine.png", still(0))
    capture(write_matted_ring(folder / "old", 8), out, cutouts=cut)
    capture(write_matted_ring(folder / "new", 5), out, cutouts=cut)
    assert len(listing(cut)) == 5 + 1

    write_image(cut / "el15_az072.00.png", still(0))
    before = listing(cut)
    with pytest.raises(GddneError, match=r"el15_az072\.00\.png.*will not replace"):
        capture(folder / "old", out, cutouts=cut)
    assert listing(cut) == before


def test_another_captures_cutouts_are_not_replaced(tmp_path, out):
    for side in ("standing", "lying"):
        write_matted_ring(tmp_path / side / "el20")
    capture(str(tmp_path / "standing"), str(out), cutouts=str(tmp_path / "cut/box"), name="box")
    before = listing(tmp_path / "cut/box")
    assert read_views(out).name == "box"
    with pytest.raises(GddneError, match="another capture, box/standing"):
        capture(tmp_path / "lying", tmp_path / "lying.h5", cutouts=tmp_path / "cut/box", name="box")
    assert listing(tmp_path / "cut/box") == before
