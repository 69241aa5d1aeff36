"""A ring that is a video: one timed turn of it or, if it has none, its sharp and varied frames."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gddne.repro.capture.footage import video
from gddne.repro.capture.footage.folders import FEWEST_IN_A_TURN
from gddne.repro.capture.footage.handheld import camera_moves, varied_frames
from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.footage.timing import find_turn
from gddne.repro.capture.settings import CaptureSettings, ring_value
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import name_key
from gddne.runtime.photos.varied import evenly

MOST_CLIP_SAMPLES = 24


class Clip(RingFootage):
    def __init__(self, folder: Path, ring: Ring, index: int, settings: CaptureSettings) -> None:
        """`index` is the ring's place in the flags that have a value for each."""
        self.ring, self.path = ring, ring.files[0]
        self._stem = self.path.relative_to(folder).with_suffix("").as_posix()
        scan, self.shots = video.scan_video(self.path), []
        if ring.is_posed:
            try:
                self.shots = self._timed(scan, index, settings)
            except GddneError as fault:
                self.ring = _untimed(ring, scan, fault)
        if not self.ring.is_posed:
            numbers = varied_frames(self.path, scan, settings.ring_frames)
            self.shots = [self._shot(number) for number in numbers]
        first, last = self.shots[0].position, self.shots[-1].position
        during = [(n, sample) for n, sample in scan.samples.items() if first <= n <= last]
        self._samples = evenly(during or scan.samples.items(), MOST_CLIP_SAMPLES)
        self.aspect = scan.samples[0].shape[1] / scan.samples[0].shape[0]

    def loaders(self) -> Iterator[Callable[[], np.ndarray]]:
        numbers = [shot.position for shot in self.shots]
        return (frame.picture for frame in video.frames(self.path, numbers))

    def samples(self, shots: Sequence[Shot], most: int) -> dict[int, np.ndarray]:
        return dict(evenly(self._samples, min(most, len(shots))))

    def photo(self, name: str | None) -> tuple[Shot, np.ndarray] | None:
        pattern = re.escape(name_key(self._stem)) + r"/frame(\d+)\.jpg"
        if not (match := re.fullmatch(pattern, name_key(name or self._shot(0).name))):
            return None
        found = video.frames(self.path, [int(match[1])])
        return next(((self._shot(frame.number), frame.picture()) for frame in found), None)

    def _shot(self, number: int, azimuth: float | None = None) -> Shot:
        return Shot(f"{self._stem}/frame{number:05d}.jpg", number, azimuth, self.path)

    def _timed(self, scan: video.VideoScan, index: int, settings: CaptureSettings) -> list[Shot]:
        given = ring_value(settings.turn_seconds, index), ring_value(settings.turn_starts, index)
        turn = find_turn(self.path, scan, *given)
        numbers, azimuths = turn.pick(scan.seconds, settings.ring_frames)
        if len(numbers) < FEWEST_IN_A_TURN:
            cause = f"a turn holds only {len(numbers)} frames"
            raise GddneError(self.path, cause, "Turn more slowly.")
        timing = f"one turn takes {turn.period:.2f} s; using the one from {turn.start:.1f} s"
        say(f"  {self.ring.label}: {timing}")
        return list(map(self._shot, numbers.tolist(), azimuths.tolist()))


def _untimed(ring: Ring, scan: video.VideoScan, fault: GddneError) -> Ring:
    if camera_moves(scan.thumbnails.values()):
        remedy = "Fix the camera, and film the object on a turntable."
        ring, fault = replace(ring, stated=False), GddneError(ring.path, "the camera moves", remedy)
    return ring.unposed(fault)
