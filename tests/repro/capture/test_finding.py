"""Which thing SAM takes for the object, what a hint changes, and where its weights come from."""

import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from repro.capture.filming import (
    BOX,
    CAN,
    WHITE,
    film,
    iou,
    least_iou,
    mattes_of,
    over,
    paper_with_disc,
    turning,
    wide_views,
    write_ring,
)

from gddne.repro.capture.matting.sam import FILES, MODEL, load_sam
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.studio import shoot
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, write_image

SKIN = (214, 160, 130)
ROOM = cv2.resize(paint_room(3), (240, 180), interpolation=cv2.INTER_AREA)
SETS = {
    "dark disc": paper_with_disc((40, 40, 44)),
    "pale disc": paper_with_disc((205, 205, 205)),
    "room": ROOM,
}


def side_by_side():
    """A photo of two products, and the RGBA of the one on the right."""
    left, right = (
        np.pad(shoot(product, 30, 20, 128), ((26, 26), (at, 172 - at), (0, 0)))
        for product, at in ((BOX, 12), (CAN, 160))
    )
    return over(left, over(right, np.array(WHITE))), right


def run_offline(tmp_path, *flags):
    """`repro capture` on a machine that has no weights and cannot download them."""
    command = "from gddne.repro.cli import main; main()"
    arguments = ["capture", write_ring(tmp_path / "box", 4), "--out", tmp_path / "v.h5", *flags]
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    return subprocess.run(
        [sys.executable, "-c", command, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("behind", SETS)
@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
def test_the_disc_its_cable_and_the_room_are_not_the_object(tmp_path, product, behind):
    views = wide_views(product, 6)
    mattes, captured = mattes_of(tmp_path, [over(view, SETS[behind]) for view in views])
    assert least_iou(mattes, views) > 0.95
    assert not captured.left_out


def test_a_round_base_is_kept_if_the_user_says_that_it_is_no_disc(tmp_path):
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, (40, 40, 44), -1, cv2.LINE_AA)
    mattes, _ = mattes_of(tmp_path, [over(view, behind) for view in wide_views()], disc="no")
    assert [matte[124, 45] for matte in mattes] == [255] * 4


def test_a_frame_in_which_a_hand_touches_the_object_is_left_out(tmp_path):
    photos = [over(view, np.array(WHITE)) for view in wide_views(count=12)]
    cv2.line(photos[4], (240, 60), (175, 80), SKIN, 24)
    for finger in range(4):
        cv2.line(photos[4], (175, 72 + 5 * finger), (135, 66 + 9 * finger), SKIN, 6, cv2.LINE_AA)
    [(name, reason)] = mattes_of(tmp_path, photos)[1].left_out.items()
    assert name == "el28/4.png"
    assert reason in ("something touches it", "cut off")  # the latter if SAM takes in the whole arm


def test_a_loose_photo_that_lacks_the_object_is_left_out(tmp_path):
    views = wide_views()
    photos = [over(view, np.roll(ROOM, 50 * index, 1)) for index, view in enumerate(views)]
    mattes, captured = mattes_of(tmp_path, [*photos, ROOM], "")
    assert captured.left_out == {"4.png": "no object"}
    assert least_iou(mattes[:4], views) > 0.95


def test_frames_between_those_that_sam_sees_are_as_good(tmp_path):
    azimuths = film(tmp_path / "box/el20.mp4", turning(72, 1.2))
    captured = capture(tmp_path / "box", tmp_path / "views.h5", mattes=tmp_path / "mattes")
    assert captured.page.read_text().count("between SAM") > len(captured.frames) / 3
    for name in captured.frames:
        true = np.pad(shoot(BOX, azimuths[int(name[-9:-4])], 20, 96)[..., 3], 8)
        assert (
            iou(read_image((tmp_path / "mattes" / name).with_suffix(".png"))[..., 0], true) > 0.92
        )


@pytest.mark.parametrize("hint", ["point: 224,100", "box: [178, 32, 92, 118]"])
def test_two_things_need_a_hint_which_may_be_in_the_settings_file(tmp_path, hint):
    photo, wanted = side_by_side()
    with pytest.raises(GddneError, match=r"not clear which thing.*--point.*--box.*capture\.yaml"):
        mattes_of(tmp_path, [photo], "")
    assert 'class="photo"' in (tmp_path / "views.sheet.html").read_text()
    (tmp_path / "object/capture.yaml").write_text(hint)
    assert least_iou(mattes_of(tmp_path, [photo], "")[0], [wanted]) > 0.95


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


def test_without_weights_one_message_names_every_remedy(tmp_path):
    done = run_offline(tmp_path)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert all(x in done.stderr for x in ("internet", "--matting-weights", "--matting colour"))
    assert run_offline(tmp_path, "--matting", "colour").returncode == 0


def test_weights_may_come_from_a_folder(tmp_path):
    load_sam()
    (tmp_path / "sam").mkdir()
    for name in FILES:
        shutil.copy(try_to_load_from_cache(MODEL, name), tmp_path / "sam" / name)
    assert run_offline(tmp_path, "--matting-weights", tmp_path / "sam").returncode == 0
    (tmp_path / "sam" / FILES[1]).write_bytes(b"cut short")
    with pytest.raises(GddneError, match=r"does not hold SAM 2\.1"):
        load_sam(tmp_path / "sam")
