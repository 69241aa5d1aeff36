"""Teaching the keyer a capture's backdrop and colours from samples of all its rings."""

from collections.abc import Sequence
from dataclasses import replace

from gddne.repro.capture.keying.keyer import Keyer, learn_colours
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.shots import Shoot, evenly, read_blank
from gddne.repro.capture.workers import in_parallel

MOST_LESSONS = 18


def learn_keyers(shoots: Sequence[Shoot], settings: CaptureSettings) -> list[Keyer | None]:
    """A keyer for each ring that has photos to key. They share one colour model."""
    keyers = [_for_ring(shoot, settings) if shoot.samples else None for shoot in shoots]
    lessons = [(k, photo) for k, shoot in zip(keyers, shoots) if k for photo in shoot.samples]
    model = learn_colours([lessons[i] for i in evenly(len(lessons), MOST_LESSONS)], in_parallel)
    return [keyer and replace(keyer, model=model) for keyer in keyers]


def _for_ring(shoot: Shoot, settings: CaptureSettings) -> Keyer:
    keyer = Keyer.untaught(shoot.samples, settings.backdrop)
    return replace(keyer, blank=read_blank(shoot.ring, shoot.samples[0]))
