"""Image files to and from arrays. Arrays are uint8 sRGB, with or without straight alpha."""

import io
import warnings
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from gddne.runtime.errors import GddneError
from gddne.runtime.files import find_files, write_file

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp"}
    | {".ppm", ".pgm", ".pbm", ".pnm"}
)
MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 million
HALF_LEVEL = 127  # a pixel of a mask or an alpha channel belongs to the object above this

with suppress(ModuleNotFoundError):  # an extra, because its wheels are under the GPL
    import pillow_heif

    pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = max(MAX_PIXELS, Image.MAX_IMAGE_PIXELS or 0)


def check_decoder(path: Path) -> None:
    if path.suffix.lower() in (".heic", ".heif") and "HEIF" not in Image.OPEN:
        remedy = 'In gddne\'s folder, run: pip install ".[heic]"'
        raise GddneError(path, "reading HEIC needs pillow-heif", remedy)


def no_photos_in(folder: Path, remedy: str) -> GddneError:
    """The error for a folder with nothing to read, which names the kinds of file that it has."""
    kinds = sorted({path.suffix.lower() for path in find_files(folder)} - IMAGE_SUFFIXES - {""})
    cause = "it holds no readable image"
    if kinds:
        cause += f", and its {', '.join(kinds[:5])} files are not read as photos"
        remedy += " Export camera raw files as JPEG or TIFF."
    return GddneError(folder, cause, remedy)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Pillow's image, with every failure to decode it turned into a GddneError."""
    check_decoder(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                yield image
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise GddneError(path, f"it has over {MAX_PIXELS:,} pixels", "Scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = f"it is not a readable image ({error})"
        raise GddneError(path, cause, "Replace or remove it.") from None


def orientation_of(path: Path) -> int:
    """The EXIF tag by which `read_image` turns it upright; 1 leaves it as it is stored."""
    with opened(path) as image:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def image_size_wh(path: Path) -> tuple[int, int]:
    """The size that `read_image` would give, from the header alone."""
    with opened(path) as image:
        sideways = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) > 4
        sideways = sideways and image.format != "TIFF"  # whose size Pillow has turned already
        return (image.height, image.width) if sideways else image.size


def usual_size(sizes_wh: Iterable[tuple[int, int]]) -> tuple[int, int]:
    return Counter(sizes_wh).most_common(1)[0][0]


def read_image(path: Path, alpha: bool = False, least_side: int | None = None) -> np.ndarray:
    """The picture as a viewer shows it: RGB, or RGBA if `alpha` is asked for and the file has it.

    With `least_side`, a large JPEG may be decoded at a fraction of its size, which is faster.
    """
    with opened(path) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        mode = "RGBA" if alpha and image.has_transparency_data else "RGB"
        base = Image.getmodebase(image.mode).replace("P", "RGB")
        stored = "CMYK" if image.mode == "CMYK" else base
        if profile and (transform := _to_srgb(profile, stored)):
            shown = transform.apply(image.convert(stored))
            if mode == "RGBA":
                shown.putalpha(image.convert(mode).getchannel("A"))
            image = shown
        return np.array(image if image.mode == mode else image.convert(mode))


@lru_cache(16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that changes nothing, and for a damaged one, which viewers ignore too."""
    try:
        # Without its one-pixel cache, threads may share a transform.
        target, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE
        transform = ImageCms.buildTransform(io.BytesIO(profile), target, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None
    colours = np.indices((6, 6, 6), np.uint8).T.reshape(1, -1, 3) * np.uint8(51)
    swatch = Image.fromarray(colours).convert(mode)
    change = cv2.absdiff(np.asarray(transform.apply(swatch)), np.asarray(swatch.convert("RGB")))
    return transform if change.max() > 1 else None


def read_mask(path: Path) -> np.ndarray:
    """An upright mask as uint8, 255 on the object, however a labelling tool or an editor saved it.

    Soft edges are kept in greys and in transparency. In a map of labels, all but 0 is the object.
    """
    with opened(path) as image:
        lossy = image.format == "JPEG"
        ImageOps.exif_transpose(image, in_place=True)
        stored, rgba = np.asarray(image), np.asarray(image.convert("RGBA"))
    if rgba[..., 3].min() <= HALF_LEVEL:  # the object, with the rest erased
        return rgba[..., 3].copy()
    is_grey = not np.ptp(rgba[..., :3], axis=2).any()
    if image.mode == "P" and rgba[..., :3].any(2).all():  # no entry is black, so index 0 is empty
        return (stored > 0) * np.uint8(255)
    levels = stored if image.mode[0] in "IF" else rgba[..., :3].max(2)
    peak = levels.max()
    if lossy:
        return (levels > peak / 2) * np.uint8(255)
    if not is_grey or peak <= HALF_LEVEL or not ((levels > 0) & (levels < peak)).any():
        return (levels > 0) * np.uint8(255)
    return (levels >> 8 if peak > 255 else levels).astype(np.uint8)


def encode_image(
    image: np.ndarray, suffix: str, quality: int = 92, full_chroma: bool = False
) -> bytes:
    """A grey, RGB or RGBA array as the bytes of a `.png` or `.jpg`. JPEG drops the alpha."""
    if image.ndim == 3:
        keeps_alpha = suffix == ".png" and image.shape[2] == 4
        image = cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA if keeps_alpha else cv2.COLOR_RGBA2BGR)
    settings = [] if suffix == ".png" else [cv2.IMWRITE_JPEG_QUALITY, quality]
    if full_chroma:
        settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(suffix, image, settings)[1].tobytes()


def decode_image(encoded: bytes) -> np.ndarray:
    """The grey or RGB array that `encode_image` was given."""
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise ValueError("a picture in it cannot be decoded")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def jpeg_in_base64(image: np.ndarray) -> str:
    """For a picture inside a web page."""
    return b64encode(encode_image(image, ".jpg", 80)).decode()


def write_image(path: Path, image: np.ndarray) -> None:
    write_file(path, encode_image(image, path.suffix))


def resized(image: np.ndarray, size_wh: tuple[int, int], last: int = cv2.INTER_AREA) -> np.ndarray:
    """Shrinks by halving, which is fast, and then by the interpolation `last`."""
    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        half = (image.shape[1] + 1) // 2, (image.shape[0] + 1) // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    shrinking = size_wh[0] < image.shape[1]
    return cv2.resize(image, size_wh, interpolation=last if shrinking else cv2.INTER_LINEAR)


def reduced(image: np.ndarray, long_side: int) -> np.ndarray:
    """A working copy with its longer side at most `long_side`."""
    factor = min(1, long_side / max(image.shape[:2]))
    width, height = (max(1, round(side * factor)) for side in image.shape[1::-1])
    return resized(image, (width, height), cv2.INTER_LINEAR)


def premultiply(straight: np.ndarray) -> np.ndarray:
    """One RGBA image with its colours on black."""
    return cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA)


def unpremultiply(on_black: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(on_black, cv2.COLOR_mRGBA2RGBA)


def bounds_above(plane: np.ndarray, level: int) -> tuple[int, int, int, int]:
    """The x, y, width and height of the box around the pixels that are brighter than `level`."""
    return cv2.boundingRect(cv2.threshold(plane, level, 1, cv2.THRESH_BINARY)[1])
