"""A keyed frame: a few figures in memory, and its full-resolution layers in a scratch folder."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.keying.boxes import Box, reduced
from gddne.repro.capture.keying.matting import Cutout
from gddne.repro.capture.layout import Ring
from gddne.repro.capture.shots import Shot
from gddne.runtime.cutout_names import shadow_of, shot_of
from gddne.runtime.images import premultiply, write_image

THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class Frame:
    name: str
    azimuth: float | None
    size_wh: tuple[int, int]  # of the photo
    thumbnail: np.ndarray  # premultiplied RGBA of `outline`
    outline: Box  # tight around the object; the whole photo if none was found
    box: Box  # the cut-out's, which takes in the shadow
    file: Path | None  # the cut-out, if an object was found
    given: bool = False  # the matte is the user's own
    sharpness: float = 0.0
    contact: float = 0.0  # length of the object along the photo's edge, over its size
    doubt: str | None = None  # why it is left out


@dataclass(frozen=True)
class KeyedRing:
    ring: Ring
    frames: tuple[Frame, ...]

    @property
    def kept(self) -> list[Frame]:
        return [frame for frame in self.frames if not frame.doubt]


def store_frame(
    shot: Shot, photo: np.ndarray, cutout: Cutout | None, given: bool, file: Path, layers: bool
) -> Frame:
    """Measure a cut-out and write it to `file`; with `layers`, its shadow and its shot too."""
    whole = Box.whole(photo)
    solid = None if cutout is None else cv2.extractChannel(cutout.rgba, 3) > (0 if given else 127)
    if cutout is None or solid is None or (not given and np.count_nonzero(solid) < 64):
        seen = cv2.cvtColor(reduced(photo[..., :3], THUMBNAIL_SIDE), cv2.COLOR_RGB2RGBA)
        return Frame(
            shot.name, shot.azimuth, whole.size_wh, seen, whole, whole, None, doubt="no object"
        )
    write_image(file, cutout.rgba)
    if layers and photo.shape[2] == 3:
        write_image(shot_of(file), cutout.box.of(photo))
    if layers and cutout.shadow is not None:
        write_image(shadow_of(file), cutout.shadow)

    tight = Box.around(solid)
    outline = tight.moved(cutout.box.left, cutout.box.top)
    sides = solid[:, 0], solid[0], solid[:, -1], solid[-1]
    touching = sum(side.sum() for side, at, end in zip(sides, cutout.box, whole) if at == end)
    return Frame(
        shot.name,
        shot.azimuth,
        whole.size_wh,
        reduced(premultiply(tight.of(cutout.rgba)), THUMBNAIL_SIDE),
        outline,
        cutout.box,
        file,
        given,
        _sharpness(outline.grown(4, whole).of(photo)),
        float(touching / np.sqrt(np.count_nonzero(solid))),
    )


def _sharpness(photo: np.ndarray) -> float:
    """How much a little more blur would flatten the steepest edges, along the blurrier axis."""
    grey = reduced(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), 256).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (0, 0), 1.5)

    def steepest(image: np.ndarray, dx: int) -> float:
        return float(np.mean(np.square(cv2.Sobel(image, -1, dx, 1 - dx)) ** 2) ** 0.25) + 1e-3

    return min(steepest(grey, dx) / steepest(soft, dx) - 1 for dx in (0, 1))
