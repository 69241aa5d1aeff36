import pytest
from repro.capture.filming import rings_in

from gddne.runtime.errors import GddneError


def test_a_pattern_reads_other_naming_schemes(tmp_path):
    names = ["cup1-090-045.jpg", "cup1-066-270.jpg"]
    found = rings_in(tmp_path, names, names="*-{polar}-{azimuth}")
    assert {ring.elevation: ring.azimuths for ring in found} == {0: (45,), 24: (270,)}


@pytest.mark.parametrize(
    "table",
    [
        "file,azimuth,elevation\nb/é.jpg,12.5,20\nc.jpg,,\n",
        "\ufeffShoot 3;;\r\n\r\nElevation;File;Azimuth\r\n20;b\\É.JPG;12,5\r\n;c.jpg;\r\n;;\r\n",
        'file\tazimuth\televation\tnote\n"./b/e\u0301.jpg"\t 12.5°\t20\tok\nc.jpg\t\t\t\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, table):
    (tmp_path / "views.csv").write_bytes(table.encode())
    posed, by_hand = rings_in(tmp_path, ["b/é.jpg", "c.jpg"])
    assert (posed.elevation, posed.azimuths) == (20, (12.5,))
    assert (by_hand.elevation, by_hand.files[0].name) == (None, "c.jpg")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,nan,0", "line 2: 'nan' is not an angle"),
        ("a.jpg,12,5,20", "line 2 does not match"),
        ("../a.jpg,0,0", "not a photo or video in this folder"),
        ("a.jpg,0,120", "not a camera height"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, row, cause):
    (tmp_path / "views.csv").write_text(f"file,azimuth,elevation\n{row}\n")
    with pytest.raises(GddneError, match=cause):
        rings_in(tmp_path, ["a.jpg"])
