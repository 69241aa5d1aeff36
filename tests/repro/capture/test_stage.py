import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from repro.capture.filming import (
    BOX,
    BY_COLOUR,
    iou,
    over,
    still,
    write_matted_ring,
    write_ring,
)

from gddne.repro.capture.command import capture_command
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.products import film_products, paint_backgrounds
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.studio import shoot
from gddne.runtime.cutout_names import pose_of, shadow_path, shot_path
from gddne.runtime.errors import GddneError
from gddne.runtime.images import image_size_wh, read_image, write_image


def listing(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if not p.name.startswith(".")}


def test_the_command_writes_views_cutouts_and_a_sheet(folder, out, tmp_path):
    for elevation in (10, 35):
        write_ring(folder / f"el{elevation}", 6, elevation=elevation)
    flags = [folder, "--out", out, "--cutouts", tmp_path / "cut"]
    result = CliRunner().invoke(capture_command, list(map(str, flags)), catch_exceptions=False)
    assert "6 stills at the azimuths that they state" in result.output
    assert sorted(listing(out.parent)) == ["views.h5", "views.sheet.html", "views.sheet.png"]

    views = read_views(out)
    assert (views.name, views.rgba.shape) == ("crème box", (12, 128, 128, 4))
    assert views.elevation.tolist() == [10] * 6 + [35] * 6
    # One frame serves all views: a single crop of the true mattes must fit every one.
    true = np.array(
        [shoot(BOX, *pose, 448)[..., 3] for pose in zip(views.azimuth, views.elevation)]
    )
    x, y, width, height = cv2.boundingRect(true.max(0))
    u, v, across, down = cv2.boundingRect(np.uint8(views.rgba[..., 3].max(0) > 127))
    assert max(across, down) > 116
    for matte, view in zip(true, views.rgba):
        fitted = cv2.resize(matte[y : y + height, x : x + width], (across, down))
        assert iou(fitted, view[v : v + down, u : u + across, 3]) > 0.95

    cutouts = sorted((tmp_path / "cut").glob("*[0-9].png"))
    assert [pose_of(path) for path in cutouts] == list(zip(views.azimuth, views.elevation))
    for path in cutouts:
        assert (
            image_size_wh(path)
            == image_size_wh(shadow_path(path))
            == image_size_wh(shot_path(path))
        )


def test_files_as_people_save_them_give_the_clean_result(folder, out, tmp_path):
    clean = read_views(capture(write_ring(tmp_path / "clean"), out, mattes=tmp_path / "a").views)
    folder.mkdir()
    photos = [Image.fromarray(still(float(azimuth))) for azimuth in clean.azimuth]
    sideways = Image.Exif()
    sideways[274] = 6
    photos[0].rotate(90).save(folder / "az000.JPG", quality=97, exif=sideways)
    photos[1].convert("CMYK").save(folder / "az045.jpeg", quality=97)
    photos[2].quantize().save(folder / "az090.PNG")
    photos[3].save(folder / "az135.webp", quality=97)
    photos[4].save(folder / "az180.HEIC", quality=95)
    photos[5].convert("RGBA").save(folder / "az225.png")
    deep = np.asarray(photos[6])[..., ::-1].astype(np.uint16) * 257
    (folder / "az270.png").write_bytes(cv2.imencode(".png", deep)[1])
    photos[7].save(folder / "az315.tif")
    (folder / "._az000.JPG").write_bytes(b"\0\5\x16\7")
    saved = read_views(capture(folder, out, mattes=tmp_path / "b").views)
    assert saved.azimuth.tolist() == clean.azimuth.tolist()
    for path in (tmp_path / "a").glob("*.png"):
        assert iou(read_image(path), read_image(tmp_path / "b" / path.name)) > 0.95


def test_rgba_stills_keep_their_own_matte(folder, out, tmp_path):
    rgba = shoot(BOX, 0, 20, 64)
    rgba[30:34, 30:34, 3] = 77
    write_image(write_matted_ring(folder) / "az000.png", rgba)
    capture(folder, out, cutouts=tmp_path / "cut")
    cutout = read_image(tmp_path / "cut/el15_az000.00.png", alpha=True)
    assert np.array_equal(cutout[cutout[..., 3] > 0], rgba[rgba[..., 3] > 0])


def test_photos_posed_by_hand_give_cutouts_only(folder, out):
    write_ring(folder, 2, name="el1_az{index}.jpg")
    captured = capture(folder, out, CaptureSettings(matting="colour", unposed=True))
    assert captured.views is None
    assert not out.exists()
    cutouts = [path for path in captured.cutouts.glob("*.png") if shadow_path(path).exists()]
    assert [pose_of(path) for path in cutouts] == [None, None]


def test_a_blank_shot_keys_a_busy_set(folder, out, tmp_path):
    room = cv2.resize(paint_room(3), (160, 160), interpolation=cv2.INTER_AREA) // 2 + np.uint8(
        (0, 90, 110)
    )
    write_image(folder / "blank.png", room)
    views = [shoot(BOX, azimuth, 20, 160) for azimuth in range(0, 360, 90)]
    for index, view in enumerate(views):
        write_image(folder / f"{index}.png", over(view, room * 0.95))
    capture(folder, out, BY_COLOUR, mattes=tmp_path / "mattes")
    assert iou(read_image(tmp_path / "mattes/1.png")[..., 0], views[1][..., 3]) > 0.95


@pytest.mark.parametrize("matting", ["auto", "colour"])
def test_doubtful_frames_are_named_and_left_out(folder, out, matting):
    write_ring(folder, 24)
    smeared, touched = cv2.blur(still(30), (9, 1)), still(150).copy()
    touched[45:70, :50] = (224, 172, 140)
    write_image(folder / "az030.png", smeared)
    write_image(folder / "az150.png", touched)
    write_image(
        folder / "az240.png",
        cv2.warpAffine(still(240), np.float32([[1, 0, 0], [0, 1, 30]]), (112, 112), borderMode=1),
    )
    write_image(folder / "az315.png", np.broadcast_to(still(0)[0, 0], (112, 112, 3)).copy())
    captured = capture(folder, out, CaptureSettings(matting=matting))
    assert captured.left_out == {
        "az030.png": "blurred",
        "az150.png": "cut off",
        "az240.png": "cut off",
        "az315.png": "no object",
    }
    assert not {30, 150, 240, 315} & set(read_views(out).azimuth)


@pytest.mark.parametrize("behind", ["nothing there", "clutter"])
def test_failed_matting_is_an_error_and_leaves_no_views(folder, out, behind):
    rng = np.random.default_rng(0)
    clutter = cv2.resize(rng.integers(0, 256, (9, 9, 3), np.uint8), (112, 112), interpolation=0)
    for azimuth in range(0, 360, 45):
        photo = over(shoot(BOX, azimuth, 20, 112), clutter)
        write_image(folder / f"az{azimuth}.png", photo if behind == "clutter" else photo * 0 + 200)
    with pytest.raises(GddneError, match="matting failed"):
        capture(folder, out, BY_COLOUR)
    assert not out.exists()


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


def test_another_captures_cutouts_are_not_replaced(tmp_path, out):
    for side in ("standing", "lying"):
        write_matted_ring(tmp_path / side / "el20")
    capture(str(tmp_path / "standing"), str(out), cutouts=str(tmp_path / "cut/box"), name="box")
    before = listing(tmp_path / "cut/box")
    assert read_views(out).name == "box"
    with pytest.raises(GddneError, match="another capture, box/standing"):
        capture(tmp_path / "lying", tmp_path / "lying.h5", cutouts=tmp_path / "cut/box", name="box")
    assert listing(tmp_path / "cut/box") == before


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


def test_outputs_inside_the_capture_folder_are_not_read_as_photos(folder):
    run = write_matted_ring(folder), folder / "views.h5"
    first = capture(*run, cutouts=folder / "cut", mattes=folder / "fixes")
    assert capture(*run).frames == first.frames


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b""), "not a readable image"),
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "not a readable image"),
        (lambda path: write_image(path, still(0)), "the rest of its ring is 64x64"),
    ],
)
def test_a_bad_still_is_named(folder, out, spoil, message):
    spoil(write_matted_ring(folder) / "az090.png")
    with pytest.raises(GddneError, match=rf"az090\.png: .*{message}"):
        capture(folder, out)


def test_outputs_that_would_overwrite_the_photos_are_refused(folder, out):
    before = listing(write_matted_ring(folder))
    for wrong in ({"out": folder / "az000.png"}, {"out": out, "mattes": folder}):
        with pytest.raises(GddneError):
            capture(folder, **wrong)
    assert listing(folder) == before


def test_the_demos_footage_has_the_promised_shape(tmp_path):
    film_products(tmp_path / "captures")
    paint_backgrounds(tmp_path / "rooms", 4)
    assert len(list(tmp_path.glob("captures/*/el*/az*.jpg"))) == 2 * 3 * 24
    assert {image_size_wh(path) for path in (tmp_path / "rooms").iterdir()} == {(640, 480)}
    assert len(set(listing(tmp_path / "rooms").values())) == 4


def test_help_is_light_and_only_sam_brings_torch():
    check = (
        "import sys, gddne.repro.capture.command; assert 'numpy' not in sys.modules;"
        "import gddne.repro.capture.stage; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
