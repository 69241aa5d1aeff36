"""Streaming a clip in order, with timestamps, and with its pictures as a player shows them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, islice
from pathlib import Path

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageFilter

from gddne.runtime.console import progress
from gddne.runtime.errors import GddneError
from gddne.runtime.photos.clips import check_length, stride_for

MAX_FRAME_PIXELS = 8192 * 4352
FEWEST_FRAMES = 8
SCAN_THUMBNAIL_SIDE, MOST_THUMBNAILS = 192, 900
SCAN_SAMPLE_SIDE, MOST_SCAN_SAMPLES = 960, 72
UNTAGGED = 2  # as a colour matrix, in ITU-T H.273
HD_WIDTH, SD_HEIGHT = 1280, 576  # by which players choose an untagged video's matrix
HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG
WIDE_GAMUTS = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)
TABLE_LEVELS = 52  # along each axis of a colour table: every fifth level


@dataclass(frozen=True)
class VideoFrame:
    """A decoded frame, which is converted only if its picture is asked for."""

    number: int
    stored: av.VideoFrame
    pixel_aspect: float  # width over height

    def picture(
        self, long_side: int | None = None, scaler: VideoReformatter | None = None
    ) -> np.ndarray:
        """Upright sRGB with square pixels. Keep a `scaler` for a size that is asked for often."""
        frame = self.stored
        size = frame.width * max(self.pixel_aspect, 1), frame.height / min(self.pixel_aspect, 1)
        factor = min(1, long_side / max(size)) if long_side else 1
        width, height = (max(2, round(side * factor)) for side in size)
        is_hd = frame.width >= HD_WIDTH or frame.height > SD_HEIGHT
        rgb = (scaler or VideoReformatter()).reformat(
            frame,
            width,
            height,
            "rgb24",
            src_colorspace=Colorspace.ITU709 if is_hd and frame.colorspace == UNTAGGED else None,
            interpolation="AREA" if factor < 1 else "BICUBIC",
        )
        pixels = _upright(rgb.to_ndarray(), frame)
        if frame.color_trc in HDR or frame.color_primaries in WIDE_GAMUTS:
            table = _to_srgb(frame.color_trc, frame.color_primaries)
            return np.array(Image.fromarray(pixels).filter(table))
        return pixels


@dataclass(frozen=True)
class VideoScan:
    """What one pass over a clip keeps. Both dicts go by frame number, and are evenly thinned."""

    seconds: np.ndarray  # of every frame, from the first
    thumbnails: dict[int, np.ndarray]
    samples: dict[int, np.ndarray]


def check_video(path: Path) -> None:
    """Refuse now what would fail after other clips had been worked on."""
    with _stream(path) as (_, decoded):
        next(decoded, None)


def scan_video(path: Path) -> VideoScan:
    seconds: list[float] = []
    with _stream(path) as (expected, decoded):
        thumbnails = _ThinnedPictures(SCAN_THUMBNAIL_SIDE, MOST_THUMBNAILS, expected)
        samples = _ThinnedPictures(SCAN_SAMPLE_SIDE, MOST_SCAN_SAMPLES, expected)
        for frame in progress(decoded, f"timing {path.name}", total=expected or None):
            if frame.stored.pts is None:
                raise GddneError(path, "it has no timestamps", "Save it as an .mp4 or .mov file.")
            thumbnails.offer(frame)
            samples.offer(frame)
            seconds.append(frame.stored.time)
            check_length(path, seconds[-1] - seconds[0])
    if len(seconds) < FEWEST_FRAMES:
        raise GddneError(path, f"it has only {len(seconds)} frames", "Film more than a full turn.")
    return VideoScan(np.array(seconds) - seconds[0], thumbnails.kept, samples.kept)


def frames(path: Path, numbers: Collection[int]) -> Iterator[VideoFrame]:
    """The numbered frames, decoded in order, since seeking is wrong on variable-rate video."""
    wanted, last = set(numbers), max(numbers)
    with _stream(path) as (_, decoded):
        for frame in decoded:
            if frame.number in wanted:
                yield frame
            if frame.number == last:
                return


def spaced_frames(path: Path) -> Iterator[VideoFrame]:
    """Enough of them, evenly spaced, to choose varied ones from."""
    with _stream(path) as (expected, decoded):
        every = progress(decoded, path.name, total=expected or None)
        yield from islice(every, 0, None, stride_for(expected))


class _ThinnedPictures:
    """Evenly spaced pictures of a clip. If that runs longer than expected, every other goes."""

    def __init__(self, long_side: int, most: int, expected: int) -> None:
        self.long_side, self.most, self.stride = long_side, most, expected // most + 1
        self.scaler = VideoReformatter()
        self.kept: dict[int, np.ndarray] = {}

    def offer(self, frame: VideoFrame) -> None:
        if frame.number % self.stride == 0:
            self.kept[frame.number] = frame.picture(self.long_side, self.scaler)
        if len(self.kept) > self.most:
            self.stride *= 2
            self.kept = {n: kept for n, kept in self.kept.items() if n % self.stride == 0}


@contextmanager
def _stream(path: Path) -> Iterator[tuple[int, Iterator[VideoFrame]]]:
    """About how many frames the file says that it has, or 0, and the frames."""
    remedy = "Copy it from the camera again, or film it again."
    try:
        with av.open(str(path.absolute())) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise GddneError(path, "it holds no video", remedy)
            stream = container.streams.video[0]
            if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
                raise GddneError(path, "its frames are larger than 8K", "Film at 4K or 1080p.")
            check_length(path, seconds := (container.duration or 0) / av.time_base)
            stream.codec_context.thread_type = "AUTO"
            aspect = float(stream.sample_aspect_ratio or 1)
            decoded = enumerate(_deinterlaced(container.decode(stream)))
            expected = stream.frames or round(seconds * (stream.average_rate or 0))
            yield expected, (VideoFrame(number, frame, aspect) for number, frame in decoded)
    except av.FFmpegError as error:
        raise GddneError(path, f"it is not a readable video ({error.strerror})", remedy) from None


def _deinterlaced(decoded: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    for frame in decoded:
        if not frame.interlaced_frame:
            yield frame
            continue
        graph = _filter(frame, ("bwdif", "mode=send_frame:deint=interlaced"))
        for each in chain([frame], decoded, [None]):  # None flushes the frame that it holds back
            graph.vpush(each)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()


def _upright(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Through the display matrix, which can mirror as well as turn."""
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels
    # A stored pixel (x, y) is shown at (a x + c y, b x + d y).
    (a, b), (c, d) = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].tolist()
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


@cache
def _to_srgb(transfer: int, primaries: int) -> ImageFilter.Color3DLUT:
    """FFmpeg's conversion from HDR or a wide gamut, as a table that serves every size and thread.

    HDR's reference white becomes white. Players show ordinary video's curve as if it were sRGB's.
    """
    levels = np.indices((TABLE_LEVELS,) * 3).T * (65535 / (TABLE_LEVELS - 1))
    colours = av.VideoFrame.from_ndarray(
        levels.reshape(-1, TABLE_LEVELS, 3).round().astype(np.uint16), "rgb48le"
    )
    colours.color_trc = transfer if transfer in HDR else ColorTrc.IEC61966_2_1
    colours.color_primaries = primaries if primaries in WIDE_GAMUTS else ColorPrimaries.BT2020
    to_srgb = "out_transfer=iec61966-2-1:out_primaries=bt709:intent=relative_colorimetric"
    graph = _filter(colours, ("scale", to_srgb), ("format", "rgb48le"))
    graph.vpush(colours)
    return ImageFilter.Color3DLUT(TABLE_LEVELS, graph.vpull().to_ndarray().reshape(-1) / 65535)


def _filter(like: av.VideoFrame, *steps: tuple[str, str]) -> av.filter.Graph:
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=like.width,
        height=like.height,
        format=like.format,
        time_base=like.time_base or Fraction(1),
    )
    graph.link_nodes(source, *(graph.add(*step) for step in steps), graph.add("buffersink"))
    graph.configure()
    return graph
