import pytest
from repro.capture.filming import rings_in

from gddne.repro.capture.footage.folders import capture_folders
from gddne.runtime.errors import GddneError

TURN = [f"img{number}.jpg" for number in (1, 2, 10, 11)]


def test_flat_stills_are_one_turn_in_natural_order_without_the_litter(tmp_path):
    litter = [".DS_Store", "._img1.jpg", "views.sheet.png", "notes.txt", "masks/img1.png"]
    live_photos = [name.replace("jpg", "MOV") for name in TURN]
    (ring,) = rings_in(tmp_path, TURN + litter + live_photos)
    assert [path.name for path in ring.files] == TURN
    assert ring.azimuths is None


def test_rings_splits_a_flat_folder_and_names_videos(tmp_path):
    low, high = rings_in(tmp_path / "a", [f"{n}.jpg" for n in range(12)], rings="10,40")
    assert (low.elevation, high.elevation, high.files[0].name) == (10, 40, "6.jpg")
    first, second = rings_in(tmp_path / "b", ["IMG_10.MOV", "IMG_9.MOV"], rings="30,0")
    assert (first.files[0].name, first.elevation, second.elevation) == ("IMG_9.MOV", 30, 0)


def test_names_give_angles_and_each_ring_finds_its_blank(tmp_path):
    names = ["el-5/az012.5.jpg", "el-5/az300.jpg", "EL30.MP4", "el30.blank.jpg", "blank.png"]
    found = {ring.elevation: ring for ring in rings_in(tmp_path, [*names, "unposed/a.jpg"])}
    assert found[-5].azimuths == (12.5, 300)
    assert [found[key].blank.name for key in (-5, 30, None)] == [names[4], names[3], names[4]]


def test_a_word_that_ends_in_el_is_no_camera_height(tmp_path):
    (ring,) = rings_in(tmp_path, [f"model{number}.jpg" for number in range(5)])
    assert len(ring.files) == 5


def test_a_still_at_360_only_closes_the_turn(tmp_path):
    (ring,) = rings_in(tmp_path, ["az0.jpg", "az180.jpg", "az360.jpg"])
    assert ring.azimuths == (0, 180)


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["notes.txt"], {}, "its .txt files are not read"),
        (TURN[:3], {"rings": "15"}, "--unposed"),
        (["a.mp4", "b.mp4"], {"rings": "15"}, "--rings"),
        (TURN, {"rings": "0,10,20"}, "equal rings"),
        (["az010.jpg", "az10.png"], {}, "same pose"),
        ([*TURN, "img1.HEIC"], {}, "a copy of"),
        (["az010.jpg", "other.jpg"], {}, "states no azimuth"),
        (["el15.mp4", "el15.mov"], {}, "same camera height"),
        (TURN, {"names": "shot{azimuth}"}, "does not match"),
        (TURN, {"names": "{angle}"}, "must hold"),
        (["front/a.mp4", "back/a.mp4"], {}, "whole captures"),
    ],
)
def test_a_folder_with_no_one_reading_is_refused(tmp_path, names, settings, message):
    with pytest.raises(GddneError, match=message):
        rings_in(tmp_path, names, **settings)


def test_measured_elevations_make_one_ring_for_each_camera_height(tmp_path):
    poses = [(90 * step, height + 0.4 * step) for height in (14, 31) for step in range(4)]
    rows = [f"{n}.jpg,{azimuth},{elevation}" for n, (azimuth, elevation) in enumerate(poses)]
    (tmp_path / "views.csv").write_text("\n".join(["file,azimuth,elevation", *rows]))
    found = rings_in(tmp_path, [f"{n}.jpg" for n in range(8)])
    assert [(ring.elevation, ring.azimuths) for ring in found] == [
        (14.4, (0, 90, 180, 270)),
        (31.4, (0, 90, 180, 270)),
    ]


def test_a_class_may_hold_several_captures(tmp_path):
    rings_in(tmp_path, ["el15/az0.jpg", "unposed/a.jpg", "masks/a.png"])
    assert capture_folders(tmp_path) == [tmp_path]
    (ring, _) = rings_in(tmp_path, ["on its side/el15.mp4"])
    assert not ring.is_video
    assert capture_folders(tmp_path) == [tmp_path, tmp_path / "on its side"]
