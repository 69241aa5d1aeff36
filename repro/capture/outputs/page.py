"""One self-contained HTML page with every frame's matte, the most doubtful first."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import cv2
import jinja2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.shots import RingFootage
from gddne.repro.capture.frames import Frame, MattedRing
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.capture.outputs.sheet import on_chequerboard
from gddne.runtime.files import write_file
from gddne.runtime.images import jpeg_in_base64, premultiply, reduced

PAGE_SIDES = {400: 400, 2000: 256, np.inf: 128}  # of the pictures, for up to so many frames
OUTLINE_RGB = (255, 0, 255)


@dataclass(frozen=True)
class Pictures:
    size_wh: tuple[int, int]  # of the photo itself
    photo: str  # JPEG in base 64, with the matte's outline
    cutout: str | None


class ReviewPage:
    """Collects small pictures while the frames are matted. Threads may share it."""

    def __init__(self, path: Path, title: str, footage: Sequence[RingFootage]) -> None:
        self.path, self.title = path, title
        self.pictures: dict[str, Pictures] = {}
        count = sum(len(each.shots) for each in footage)
        self.side = next(side for most, side in PAGE_SIDES.items() if count <= most)
        # A hint needs no photo's name if it is for this one. A clip's first frame is seldom used.
        first = footage[0].shots[0]
        self.first_photo = first.name if first.position == 0 else ""

    def add(self, name: str, photo: np.ndarray, cutout: Cutout | None) -> None:
        small = reduced(photo, self.side)
        small = on_chequerboard(premultiply(small)) if small.shape[2] == 4 else small.copy()
        alone = None
        if cutout:
            inside = cutout.mask_in(small, photo).view(np.uint8)
            lines = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(small, lines, -1, OUTLINE_RGB)
            tight = Box.around(cutout.rgba[..., 3]).grown(2, Box.whole(cutout.rgba))
            alone = jpeg_in_base64(
                on_chequerboard(reduced(premultiply(tight.crop(cutout.rgba)), self.side))
            )
        self.pictures[name] = Pictures(photo.shape[1::-1], jpeg_in_base64(small), alone)

    def write(self, rings: Sequence[MattedRing]) -> None:
        """With no rings, it shows only the photos, for the user to click the object in."""
        frames = sorted((frame for ring in rings for frame in ring.frames), key=_doubtful_first)
        template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        html = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            title=self.title,
            first_photo=self.first_photo,
            frames={frame.name: frame for frame in frames} or dict.fromkeys(self.pictures),
            left_out=sum(bool(frame.doubt) for frame in frames),
            has_mattes=bool(frames),
            pictures=self.pictures,
        )
        write_file(self.path, html.encode(errors="replace"))


def _doubtful_first(frame: Frame) -> tuple[bool, float]:
    return not frame.doubt, -max(frame.checks.values(), default=np.inf if frame.doubt else 0)
