"""Image files to and from arrays. Arrays are uint8, and RGB or straight-alpha RGBA."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from gddne.runtime.errors import GddneError
from gddne.runtime.files import write_file

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp"}
)
MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 million

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = max(MAX_PIXELS, Image.MAX_IMAGE_PIXELS or 0)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Pillow's image, with every failure to decode it turned into a GddneError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise GddneError(path, f"it has over {MAX_PIXELS:,} pixels", "Scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise GddneError(
            path, f"it is not a readable image ({error})", "Replace or remove it."
        ) from None


def image_size_wh(path: Path) -> tuple[int, int]:
    """The size that `read_image` would give, from the header alone."""
    with opened(path) as image:
        sideways = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) > 4
        sideways = sideways and image.format != "TIFF"  # whose size Pillow has turned already
        return (image.height, image.width) if sideways else image.size


def read_image(path: Path, alpha: bool = False, least_side: int | None = None) -> np.ndarray:
    """The upright picture as RGB, or as RGBA if `alpha` is asked for and the file has it.

    With `least_side`, a large JPEG may be decoded at a fraction of its size, which is faster.
    """
    with opened(path) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        mode = "RGBA" if alpha and image.has_transparency_data else "RGB"
        return np.array(image if image.mode == mode else image.convert(mode))


def encode_image(image: np.ndarray, suffix: str, quality: int = 92) -> bytes:
    """A grey, RGB or RGBA array as the bytes of a `.png` or `.jpg`. JPEG drops the alpha."""
    if image.ndim == 3:
        keeps_alpha = suffix == ".png" and image.shape[2] == 4
        image = cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA if keeps_alpha else cv2.COLOR_RGBA2BGR)
    settings = [] if suffix == ".png" else [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(suffix, image, settings)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    write_file(path, encode_image(image, path.suffix))


def premultiply(straight: np.ndarray) -> np.ndarray:
    """One RGBA image with its colours on black."""
    return cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA)


def unpremultiply(on_black: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(on_black, cv2.COLOR_mRGBA2RGBA)
