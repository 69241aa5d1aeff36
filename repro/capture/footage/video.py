"""Streaming a clip: upright, in order, with timestamps, and in ordinary sRGB."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gddne.runtime.console import progress
from gddne.runtime.errors import GddneError

MAX_SECONDS = 900
MAX_FRAME_PIXELS = 8192 * 4352
THUMBNAIL_SIDE, MOST_THUMBNAILS = 192, 900
SAMPLE_SIDE, MOST_SAMPLES = 960, 64
PQ, HLG = 16, 18  # transfer characteristics of ITU-T H.273
BT2020_TO_SRGB = np.array([[1.66, -0.588, -0.072], [-0.125, 1.133, -0.008], [-0.018, -0.1, 1.118]])


@dataclass(frozen=True)
class Survey:
    """What one pass over a clip keeps. Both dicts go by frame number, and are evenly thinned."""

    seconds: np.ndarray  # of every frame, from the first
    thumbnails: dict[int, np.ndarray]
    samples: dict[int, np.ndarray]


def check_video(path: Path) -> None:
    """Refuse now what would fail after other clips had been worked on."""
    with _stream(path) as (_, decoded):
        next(decoded, None)


def survey(path: Path) -> Survey:
    seconds: list[float] = []
    with _stream(path) as (stream, decoded):
        thumbnails = _Thinned(THUMBNAIL_SIDE, MOST_THUMBNAILS, stream.frames)
        samples = _Thinned(SAMPLE_SIDE, MOST_SAMPLES, stream.frames)
        for frame in progress(decoded, f"timing {path.name}", total=stream.frames or None):
            if frame.pts is None:
                raise GddneError(path, "it has no timestamps", "Save it as an .mp4 or .mov file.")
            thumbnails.offer(len(seconds), frame)
            samples.offer(len(seconds), frame)
            seconds.append(frame.time)
            _check_length(path, seconds[-1] - seconds[0])
    if len(seconds) < 8:
        raise GddneError(path, f"it has only {len(seconds)} frames", "Film more than a full turn.")
    return Survey(np.array(seconds) - seconds[0], thumbnails.kept, samples.kept)


def frames(path: Path, numbers: Collection[int]) -> Iterator[av.VideoFrame]:
    """The numbered frames, decoded in order, since seeking is wrong on variable-rate video."""
    wanted, last = set(numbers), max(numbers)
    with _stream(path) as (_, decoded):
        for number, frame in enumerate(decoded):
            if number in wanted:
                yield frame
            if number == last:
                return


def picture(
    frame: av.VideoFrame, long_side: int | None = None, scaler: VideoReformatter | None = None
) -> np.ndarray:
    """Upright RGB. Keep a `scaler` for each size that is asked for often."""
    factor = min(1, long_side / max(frame.width, frame.height)) if long_side else 1
    width, height = (max(2, round(side * factor)) for side in (frame.width, frame.height))
    scaled = (scaler or VideoReformatter()).reformat(
        frame, width, height, "rgb24", interpolation="AREA" if factor < 1 else "BILINEAR"
    )
    rgb = np.ascontiguousarray(np.rot90(scaled.to_ndarray(), round(frame.rotation / 90)))
    return _tone_mapped(rgb, frame.color_trc) if frame.color_trc in (PQ, HLG) else rgb


class _Thinned:
    """Evenly spaced pictures of a clip. If that runs longer than expected, every other goes."""

    def __init__(self, long_side: int, most: int, expected: int) -> None:
        self.long_side, self.most, self.stride = long_side, most, expected // most + 1
        self.scaler = VideoReformatter()
        self.kept: dict[int, np.ndarray] = {}

    def offer(self, number: int, frame: av.VideoFrame) -> None:
        if number % self.stride == 0:
            self.kept[number] = picture(frame, self.long_side, self.scaler)
        if len(self.kept) > self.most:
            self.stride *= 2
            self.kept = {n: kept for n, kept in self.kept.items() if n % self.stride == 0}


@contextmanager
def _stream(path: Path) -> Iterator[tuple[av.VideoStream, Iterator[av.VideoFrame]]]:
    remedy = "Copy it from the camera again, or film it again."
    try:
        with av.open(str(path.absolute())) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise GddneError(path, "it holds no video", remedy)
            stream = container.streams.video[0]
            if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
                raise GddneError(path, "its frames are larger than 8K", "Film at 4K or 1080p.")
            _check_length(path, (container.duration or 0) / av.time_base)
            stream.codec_context.thread_type = "AUTO"
            yield stream, container.decode(stream)
    except av.FFmpegError as error:
        raise GddneError(path, f"it is not a readable video ({error.strerror})", remedy) from None


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise GddneError(
            path, f"it is over {MAX_SECONDS // 60} minutes long", "Trim it to 2 turns."
        )


def _tone_mapped(rgb: np.ndarray, transfer: int) -> np.ndarray:
    """Phones film in HDR by default, which looks pale when it is read as if it were sRGB."""
    decode, encode = _curves(transfer)
    linear = cv2.transform(cv2.LUT(rgb, decode), BT2020_TO_SRGB)
    return cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(np.maximum(linear, 0)), alpha=255), encode)


@cache
def _curves(transfer: int) -> tuple[np.ndarray, np.ndarray]:
    """Signal to linear light in 0..1 (ITU-R BT.2100), and the root of that light to sRGB."""
    signal = np.arange(256) / 255
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** 6.27739
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = nits / 203  # paper white
    light = np.where(light < 0.7, light, 0.7 + 0.3 * np.tanh((light - 0.7) / 0.3))
    srgb = np.where(signal**2 < 0.0031308, 12.92 * signal**2, 1.055 * signal ** (2 / 2.4) - 0.055)
    return light.astype(np.float32), np.rint(srgb * 255).astype(np.uint8)
