"""A keyed frame: a few figures in memory, and its full-resolution layers in a scratch folder."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, reduced
from gddne.repro.capture.footage.folders import Ring
from gddne.repro.capture.footage.shots import Shot
from gddne.repro.capture.matting.cutout import Cutout
from gddne.runtime.files import atomic
from gddne.runtime.images import premultiply

THUMBNAIL_SIDE = 128
LEAST_AREA = 64  # pixels; anything smaller is a speck


@dataclass(frozen=True)
class Frame:
    name: str
    azimuth: float | None
    size_wh: tuple[int, int]  # of the photo
    thumbnail: np.ndarray  # premultiplied RGBA of `outline`
    outline: Box  # around the object and its soft edge; the whole photo if none was found
    file: Path | None = None  # where the cut-out is staged, if an object was found
    given: bool = False  # the matte is the user's own
    sharpness: float = 0.0
    contact: float = 0.0  # length of the object along the photo's edge, over its size
    clutter: float = 0.0
    doubt: str | None = None  # why it is left out

    def on_black(self) -> np.ndarray:
        """Premultiplied RGBA of `outline`, finer than any view needs."""
        assert self.file
        return np.load(self.file.with_suffix(".npy"))


@dataclass(frozen=True)
class KeyedRing:
    ring: Ring
    frames: tuple[Frame, ...]

    @property
    def kept(self) -> list[Frame]:
        return [frame for frame in self.frames if not frame.doubt]


def store_frame(
    shot: Shot, photo: np.ndarray, cutout: Cutout | None, given: bool, file: Path, pixels: int
) -> Frame:
    """Measure a cut-out, and put aside what views of `pixels` a side will be made from."""
    whole = Box.whole(photo)
    alpha = cv2.extractChannel(cutout.rgba, 3) if cutout else np.zeros((1, 1), np.uint8)
    area = cv2.sumElems(alpha)[0] / 255
    if cutout is None or (area < LEAST_AREA and not given):
        seen = cv2.cvtColor(reduced(photo[..., :3], THUMBNAIL_SIDE), cv2.COLOR_RGB2RGBA)
        return Frame(shot.name, shot.azimuth, whole.size_wh, seen, whole, doubt="no object")

    tight = Box.around(alpha > min(8, alpha.max() - 1))
    on_black = premultiply(tight.of(cutout.rgba))
    while max(on_black.shape) >= 4 * pixels:
        on_black = reduced(on_black, max(on_black.shape) // 2)
    with atomic(file.with_suffix(".npy")) as partial:
        np.save(partial, on_black)

    outline = tight.moved(cutout.box.left, cutout.box.top)
    sides = alpha[:, 0], alpha[0], alpha[:, -1], alpha[-1]
    touching = sum(side.sum() / 255 for side, at, end in zip(sides, cutout.box, whole) if at == end)
    return Frame(
        shot.name,
        shot.azimuth,
        whole.size_wh,
        reduced(on_black, THUMBNAIL_SIDE),
        outline,
        file,
        given,
        _sharpness(outline.grown(4, whole).of(photo)),
        float(touching / np.sqrt(area)),
        cutout.clutter,
    )


def _sharpness(photo: np.ndarray) -> float:
    """How much a little more blur would flatten the steepest edges, along the blurrier axis."""
    grey = reduced(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), 256).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (0, 0), 1.5)

    def steepest(image: np.ndarray, dx: int) -> float:
        return float(np.mean(np.square(cv2.Sobel(image, -1, dx, 1 - dx)) ** 2) ** 0.25) + 1e-3

    return min(steepest(grey, dx) / steepest(soft, dx) - 1 for dx in (0, 1))
