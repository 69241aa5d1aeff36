"""Videos as backgrounds. A clip's varied frames are saved once, in the user's cache.

OpenCV decodes them, because PyAV, which `repro` uses for true colours, brings code under the GPL.
"""

import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.cache import cache_folder
from gddne.runtime.console import progress, say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, entries, find_files, locked, write_file
from gddne.runtime.images import IMAGE_SUFFIXES, encode_image, reduced
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.varied import MOST_COMPARED, varied_files

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts"})
MAX_SECONDS = 900
LONG_SIDE, QUALITY = 1920, 95  # of a frame that is saved
LEAST_STRIDE = 4  # frames, between two that are compared
MOST_BACKGROUNDS = 200  # from one clip


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def clips_among(files: list[Path]) -> list[Path]:
    """Not a Live Photo's, which adds nothing to its still."""
    stills = {file.with_suffix("") for file in files if file.suffix.lower() in IMAGE_SUFFIXES}
    return [file for file in files if is_video(file) and file.with_suffix("") not in stills]


def check_length(clip: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise GddneError(clip, f"it is over {MAX_SECONDS // 60} minutes long", "Trim it.")


def stride_for(frames: float) -> int:
    """Every so-manyth frame of a clip of this length is compared."""
    return max(LEAST_STRIDE, int(frames // MOST_COMPARED) + 1)


def save_varied(pictures: Iterator[tuple[Path, np.ndarray]], most: int) -> list[Path]:
    """Save each picture at its path, and then delete all but `most` varied, sharp ones."""
    paths = []
    for path, picture in pictures:
        write_file(path, encode_image(reduced(picture, LONG_SIDE), ".jpg", QUALITY))
        paths.append(path)
    kept = varied_files(paths, most)
    for path in set(paths) - set(kept):
        path.unlink()
    return kept


def frames_in(source: Path) -> list[Photo]:
    """Of one clip, or of those in a folder. There, as with photos, a broken one is left out."""
    clips = [source] if source.is_file() else clips_among(find_files(source))
    photos: list[Photo] = []
    for clip, content in zip(clips, file_digests(clips)):
        folder = cache_folder() / "frames" / (content or "unreadable")
        with locked(folder.with_suffix(".lock"), wait=True):
            if not folder.exists():
                _save_frames(clip, folder)
        if folder.exists():
            photos += (Photo(path, digest(content, path.name)) for path in entries(folder))
        elif clip == source:
            raise GddneError(clip, "it is not a readable video", "Save it as H.264 or HEVC.")
        else:
            say(f"{clip}: it is not a readable video, and is left out. H.264 and HEVC are read.")
    return photos


def _save_frames(clip: Path, folder: Path) -> None:
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    named = ((partial / f"{number:06}.jpg", picture) for number, picture in _pictures(clip))
    if save_varied(named, MOST_BACKGROUNDS):
        partial.rename(folder)


def _pictures(clip: Path) -> Iterator[tuple[int, np.ndarray]]:
    video = cv2.VideoCapture(str(clip.absolute()))
    frames = max(0, video.get(cv2.CAP_PROP_FRAME_COUNT))
    check_length(clip, frames / max(1, video.get(cv2.CAP_PROP_FPS)))
    for number in progress(count(), clip.name, total=frames or None):
        if not video.grab():
            break
        if number % stride_for(frames) == 0 and (bgr := video.retrieve()[1]) is not None:
            yield number, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
