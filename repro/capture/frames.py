"""A matted frame: a few figures in memory, and its full-resolution layers in a scratch folder."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.footage.shots import Shot
from gddne.repro.capture.matting.interface import SUPPLIED, Doubt, Matte
from gddne.repro.capture.matting.intrusion import MedianPicture
from gddne.runtime.files import atomic
from gddne.runtime.images import premultiply, reduced
from gddne.runtime.photos.varied import sharpness

THUMBNAIL_SIDE = 128
LEAST_OBJECT_PIXELS = 64  # anything smaller is a speck
FAINTEST_ALPHA = 8  # that counts towards the object's box
LARGEST_SIDE = 1280  # an object that spans more pixels is halved until it does not


@dataclass(frozen=True)
class Frame:
    name: str
    azimuth: float | None
    size_wh: tuple[int, int]  # of the photo
    method: str  # by which its matte was made
    thumbnail: np.ndarray  # premultiplied RGBA of `box`
    box: Box  # around the object and its soft edge; the whole photo if none was found
    file: Path | None = None  # the cut-out in the scratch folder, if an object was found
    sharpness: float = 0.0
    contact: float = 0.0  # length of the object along the photo's edge, over its size
    intrusion: float = 0.0  # area of what reaches in and touches the object, over its own
    checks: dict[Doubt, float] = field(default_factory=dict)  # more than 1 fails a check
    doubt: Doubt | None = None  # why it is left out

    @property
    def is_supplied(self) -> bool:
        return self.method == SUPPLIED

    def on_black(self) -> np.ndarray:
        """Premultiplied RGBA of `box`, at the photo's resolution up to LARGEST_SIDE."""
        assert self.file
        return np.load(self.file.with_suffix(".npy"))


@dataclass(frozen=True)
class MattedRing:
    ring: Ring
    frames: tuple[Frame, ...]

    @property
    def kept(self) -> list[Frame]:
        return [frame for frame in self.frames if not frame.doubt]

    @property
    def found(self) -> list[Frame]:
        """Those with an object in them, whether they are kept or not."""
        return [frame for frame in self.frames if frame.file]


def store_frame(
    shot: Shot, photo: np.ndarray, matte: Matte, usual: MedianPicture | None, file: Path
) -> Frame:
    """Measure a cut-out, and put aside what its views will be made from."""
    whole, cutout = Box.whole(photo), matte.cutout
    known = shot.name, shot.azimuth, whole.size_wh, matte.method
    alpha = cv2.extractChannel(cutout.rgba, 3) if cutout else np.zeros((1, 1), np.uint8)
    area = cv2.sumElems(alpha)[0] / 255
    if cutout is None or (area < LEAST_OBJECT_PIXELS and matte.method != SUPPLIED):
        seen = cv2.cvtColor(reduced(photo[..., :3], THUMBNAIL_SIDE), cv2.COLOR_RGB2RGBA)
        return Frame(*known, seen, whole, doubt=Doubt.NO_OBJECT)

    tight = Box.around(alpha > min(FAINTEST_ALPHA, alpha.max() - 1))
    on_black = premultiply(tight.crop(cutout.rgba))
    while max(on_black.shape) >= LARGEST_SIDE:
        on_black = reduced(on_black, max(on_black.shape) // 2)
    with atomic(file.with_suffix(".npy")) as partial:
        np.save(partial, on_black)

    box = tight.moved(cutout.box.left, cutout.box.top)
    edges = alpha[:, 0], alpha[0], alpha[:, -1], alpha[-1]
    touching = sum(edge.sum() / 255 for edge, at, end in zip(edges, cutout.box, whole) if at == end)
    return Frame(
        *known,
        reduced(on_black, THUMBNAIL_SIDE),
        box,
        file,
        sharpness(box.grown(4, whole).crop(photo)),
        float(touching / np.sqrt(area)),
        usual.intrusion(photo, cutout) if usual and matte.method != SUPPLIED else 0.0,
        matte.checks,
    )
