import cv2
import numpy as np
import pytest
from PIL import Image
from repro.capture.filming import BY_COLOUR, iou, still, write_matted_ring, write_ring

from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, write_image


def test_files_as_people_save_them_give_the_clean_result(folder, out, tmp_path):
    write_ring(tmp_path / "clean")
    clean = read_views(capture(tmp_path / "clean", out, BY_COLOUR, mattes=tmp_path / "a").views)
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
    saved = read_views(capture(folder, out, BY_COLOUR, mattes=tmp_path / "b").views)
    assert saved.azimuth.tolist() == clean.azimuth.tolist()
    for path in (tmp_path / "a").glob("*.png"):
        assert iou(read_image(path), read_image(tmp_path / "b" / path.name)) > 0.95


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


@pytest.mark.parametrize("tag", [3, 6])
def test_an_orientation_tag_that_flips_within_a_ring_is_undone(folder, out, tmp_path, tag):
    clean = read_views(capture(write_matted_ring(tmp_path / "clean", 12), out).views)
    write_matted_ring(folder, 12)
    exif = Image.Exif()
    exif[274] = tag
    for path in sorted(folder.iterdir())[4:7]:
        Image.open(path).copy().save(path, exif=exif)
    assert np.array_equal(read_views(capture(folder, out).views).rgba, clean.rgba)
