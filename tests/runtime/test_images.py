import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from gddne.runtime.errors import GddneError
from gddne.runtime.images import IMAGE_SUFFIXES, image_size_wh, read_image, read_mask

RED = (230, 20, 30)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SHAPE = np.pad(np.ones((16, 16), np.uint8), 8)


def display_p3():
    """sRGB's profile with the primaries of P3."""
    profile = bytearray(SRGB)
    primaries = (0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries):
        (at,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, at + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic"])
def test_a_colour_profile_is_applied(tmp_path, suffix):
    profiles = io.BytesIO(SRGB), io.BytesIO(display_p3())
    stored = ImageCms.profileToProfile(Image.new("RGB", (32, 32), RED), *profiles)
    assert stored.getpixel((0, 0)) != pytest.approx(RED, abs=20)
    stored.save(tmp_path / f"a{suffix}", icc_profile=display_p3(), quality=100)
    assert read_image(tmp_path / f"a{suffix}")[9, 9].tolist() == pytest.approx(RED, abs=6)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_colour_profile_leaves_transparency_alone(tmp_path, mode):
    rgba = np.dstack([np.full((32, 32, 3), (76, 167, 75), np.uint8), SHAPE * 200])
    image = Image.fromarray(rgba)
    (image.quantize() if mode == "P" else image).save(tmp_path / "a.png", icc_profile=display_p3())
    shown = read_image(tmp_path / "a.png", alpha=True)
    assert np.array_equal(shown[..., 3], rgba[..., 3])
    assert shown[16, 16, 0] < 30


@pytest.mark.parametrize("profile", [SRGB, b"not a profile"], ids=["sRGB", "damaged"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_other_profiles_change_nothing(tmp_path, profile, mode):
    image = Image.new("RGB", (4, 4), RED).convert(mode)
    image.save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_image(tmp_path / "a.png"), image.convert("RGB"))


def test_ppm_is_a_photo(tmp_path):
    Image.new("RGB", (4, 4), RED).save(tmp_path / "a.ppm")
    assert ".ppm" in IMAGE_SUFFIXES
    assert tuple(read_image(tmp_path / "a.ppm")[0, 0]) == RED


def with_palette(indices, *palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(palette)
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("white.png", Image.fromarray(SHAPE * 255)),
        ("one-bit.png", Image.fromarray(SHAPE > 0)),
        ("ones.png", Image.fromarray(SHAPE)),
        ("ones-16-bit.png", Image.fromarray(SHAPE.astype(np.uint16))),
        ("grey.png", Image.fromarray(SHAPE * 200)),
        ("labelme.png", with_palette(SHAPE, 0, 0, 0, 128, 0, 0)),
        ("viridis.png", with_palette(SHAPE, 68, 1, 84, 253, 231, 37)),
        ("optimised.png", with_palette(1 - SHAPE, 255, 255, 255, 0, 0, 0)),
        ("red.png", Image.fromarray(np.dstack([SHAPE * 128, SHAPE * 0, SHAPE * 0]))),
        ("erased.png", Image.fromarray(np.dstack([SHAPE * 9] * 3 + [SHAPE * 255]))),
        ("lossy.jpg", Image.fromarray(SHAPE * 255)),
    ],
)
def test_a_mask_reads_alike_however_it_was_saved(tmp_path, name, image):
    image.save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), SHAPE * 255)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_a_masks_soft_edge_is_kept(tmp_path, scale):
    soft = SHAPE * 255
    soft[8] //= 3
    Image.fromarray(soft * scale).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), soft)


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    Image.new("1", (15_000, 15_000)).save(tmp_path / "huge.png")
    with pytest.raises(GddneError, match="210,000,000 pixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_turned_photos_size_is_that_of_its_pixels(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (64, 48)).save(path := tmp_path / f"turned.{suffix}", exif=exif)
    assert image_size_wh(path) == read_image(path).shape[1::-1] == (48, 64)
