"""A ring's photos, whether they are files or a video's frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gddne.repro.capture.boxes import reduced
from gddne.repro.capture.footage import video
from gddne.repro.capture.footage.folders import VIDEO_SUFFIXES, Ring
from gddne.repro.capture.footage.timing import find_turn
from gddne.repro.capture.settings import CaptureSettings, for_ring
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.images import image_size_wh, read_image

SAMPLES = 16  # of each ring, to learn its scenery and colours from


@dataclass(frozen=True)
class Shot:
    name: str  # a still's path in the capture folder; for a video, `el15/frame00123.jpg`
    azimuth: float | None
    load: Callable[[], np.ndarray]  # RGB, or RGBA if it brings its own matte
    source: Path


@dataclass(frozen=True)
class Shoot:
    ring: Ring
    count: int
    shots: Iterator[Shot]  # can be gone through once
    samples: list[np.ndarray]  # RGB, reduced; none of the stills that bring their own matte


def check_files(ring: Ring) -> None:
    """Open every header, so that a bad file is named before the long work."""
    if ring.blank and ring.blank.suffix.lower() in VIDEO_SUFFIXES:
        video.check_video(ring.blank)
    if ring.is_video:
        return video.check_video(ring.files[0])
    sizes = [image_size_wh(path) for path in ring.files]
    usual = max(set(sizes), key=sizes.count)
    for path, size in zip(ring.files, sizes):
        if size != usual and ring.elevation is not None:
            raise GddneError(
                path,
                "it is {}x{}, and the rest of its ring is {}x{}".format(*size, *usual),
                "Keep the camera fixed and the photos uncropped, or pass --unposed.",
            )


def open_ring(folder: Path, ring: Ring, index: int, settings: CaptureSettings) -> Shoot:
    return _filmed(folder, ring, index, settings) if ring.is_video else _photographed(folder, ring)


def read_blank(ring: Ring, like: np.ndarray) -> np.ndarray | None:
    """The ring's shot of the empty backdrop, as float32 RGB."""
    if ring.blank is None:
        return None
    if ring.blank.suffix.lower() in VIDEO_SUFFIXES:
        blank = np.median(list(video.survey(ring.blank).samples.values())[::4], 0)
    else:
        blank = reduced(read_image(ring.blank, least_side=1080), 1920)
    if abs(blank.shape[1] / blank.shape[0] * like.shape[0] / like.shape[1] - 1) > 0.02:
        raise GddneError(
            ring.blank,
            f"it is not the shape of {ring.files[0].name}",
            "Shoot it in the same camera mode, or remove it.",
        )
    return blank.astype(np.float32)


def evenly(count: int, most: int) -> list[int]:
    """At most `most` indices, spread over `count` items."""
    return [index * count // min(count, most) for index in range(min(count, most))]


def _photographed(folder: Path, ring: Ring) -> Shoot:
    count = len(ring.files)
    even = [None if ring.elevation is None else 360 * index / count for index in range(count)]
    shots = (
        Shot(path.relative_to(folder).as_posix(), azimuth, partial(_read_still, path), path)
        for path, azimuth in zip(ring.files, ring.azimuths or even)
    )
    photos = (_read_still(ring.files[i], video.SAMPLE_SIDE // 2) for i in evenly(count, SAMPLES))
    samples = [reduced(photo, video.SAMPLE_SIDE) for photo in photos if photo.shape[2] == 3]
    return Shoot(ring, count, shots, samples)


def _read_still(path: Path, least_side: int | None = None) -> np.ndarray:
    """An alpha channel that hides next to nothing is only how an editor saved the photo."""
    photo = read_image(path, alpha=True, least_side=least_side)
    if photo.shape[2] == 4 and (photo[..., 3] < 128).mean() < 0.01:
        return np.ascontiguousarray(photo[..., :3])
    return photo


def _filmed(folder: Path, ring: Ring, index: int, settings: CaptureSettings) -> Shoot:
    path = ring.files[0]
    clip = video.survey(path)
    period, start = for_ring(settings.turn_seconds, index), for_ring(settings.turn_starts, index)
    turn = find_turn(path, clip, period, start)
    numbers, azimuths = turn.pick(clip.seconds, settings.ring_frames)
    if len(numbers) < 4:
        raise GddneError(path, f"a turn holds only {len(numbers)} frames", "Turn more slowly.")
    say(
        f"  {ring.label}: one turn takes {turn.period:.2f} s; using the one from {turn.start:.1f} s"
    )
    stem = path.relative_to(folder).with_suffix("").as_posix()
    shots = (
        Shot(f"{stem}/frame{number:05d}.jpg", float(azimuth), frame.picture, path)
        for frame, number, azimuth in zip(video.frames(path, numbers.tolist()), numbers, azimuths)
    )
    during = [photo for n, photo in clip.samples.items() if numbers[0] <= n <= numbers[-1]]
    during = during if len(during) >= 6 else list(clip.samples.values())
    return Shoot(ring, len(numbers), shots, [during[i] for i in evenly(len(during), SAMPLES)])
