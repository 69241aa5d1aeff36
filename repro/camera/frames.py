"""Varied, sharp frames from a camera's photos and clips."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gddne.repro.capture.footage import video
from gddne.runtime.errors import GddneError
from gddne.runtime.files import find_files
from gddne.runtime.images import (
    IMAGE_SUFFIXES,
    image_size_wh,
    no_photos_in,
    read_image,
    reduced,
    resized,
)
from gddne.runtime.parallel import threaded
from gddne.runtime.photos.clips import LONG_SIDE, clips_among, save_varied
from gddne.runtime.photos.surroundings import STAND_MASK
from gddne.runtime.photos.varied import SHARPNESS_SIDE, evenly, varied_files

MOST_FRAMES = 160  # that the labeller learns from
THUMBNAIL_WH = 16, 16
SAME_PHOTO = 1.5  # levels, by which the thumbnails of a photo and its re-saved copy differ at most


class CameraFrame(NamedTuple):
    name: str  # a photo's path within the footage; for a clip, `desk.mp4-frame00123.jpg`
    path: Path

    def read(self) -> np.ndarray:
        return reduced(read_image(self.path, least_side=LONG_SIDE // 2), LONG_SIDE)


class Footage:
    """The photos and clips in a folder, or one such file."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise GddneError(path, "there is no such folder or video", "Check the path.")
        self.root, files = (path.parent, [path]) if path.is_file() else (path, find_files(path))
        pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
        pictures = [file for file in pictures if not file.stem.lower().endswith(STAND_MASK)]
        self.clips = clips_among(files)
        self.photos = [CameraFrame(self._name(file), file) for file in pictures]
        self.files = pictures + self.clips
        if not self.files and path.is_file():
            raise GddneError(path, "it is neither a video nor a photo", "Name one, or a folder.")
        if not self.files:
            raise no_photos_in(path, "Name a folder of photos or videos.")
        for clip in self.clips:
            video.check_video(clip)
        for picture in pictures:
            image_size_wh(picture)  # so that a broken one shows now, and not after the captures

    def _name(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()

    def pick(self, scratch: Path) -> list[CameraFrame]:
        """Each clip gets an equal share, as the photos together do. Its frames go to `scratch`."""
        most = max(1, MOST_FRAMES // (len(self.clips) + bool(self.photos)))
        varied = set(varied_files([photo.path for photo in self.photos], most))
        picked = [photo for photo in self.photos if photo.path in varied]
        for clip in evenly(self.clips, MOST_FRAMES):
            saved = save_varied(self._pictures(clip, scratch), most)
            picked += (CameraFrame(path.relative_to(scratch).as_posix(), path) for path in saved)
        return picked

    def _pictures(self, clip: Path, scratch: Path) -> Iterator[tuple[Path, np.ndarray]]:
        for frame in video.spaced_frames(clip):
            yield (
                scratch / f"{self._name(clip)}-frame{frame.number:05}.jpg",
                frame.picture(LONG_SIDE),
            )


def are_copies(paths: list[Path], of: list[Path]) -> list[bool]:
    """Whether each is one of those very photos, even re-saved, and no mere neighbour in a clip."""

    def thumbnail(path: Path) -> np.ndarray:
        grey = cv2.cvtColor(read_image(path, least_side=SHARPNESS_SIDE), cv2.COLOR_RGB2GRAY)
        return resized(grey.astype(np.float32), THUMBNAIL_WH).ravel()

    if not of:
        return [False] * len(paths)
    theirs = np.array(list(threaded(thumbnail, of)))
    return [bool(abs(theirs - x).max(1).min() <= SAME_PHOTO) for x in threaded(thumbnail, paths)]
