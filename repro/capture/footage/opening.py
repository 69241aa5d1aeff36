"""From a capture folder to each ring's footage, saying how it was read."""

from collections.abc import Sequence
from pathlib import Path

from gddne.repro.capture.footage.clip import Clip
from gddne.repro.capture.footage.folders import needs_heights, read_folder
from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.footage.shots import RingFootage
from gddne.repro.capture.footage.stills import Stills
from gddne.repro.capture.footage.video import check_video
from gddne.repro.capture.settings import CaptureSettings
from gddne.runtime.console import say
from gddne.runtime.photos.clips import is_video


def open_footage(
    folder: Path, settings: CaptureSettings, skip: Sequence[Path]
) -> list[RingFootage]:
    """`skip` lists output folders inside the folder."""
    reading = read_folder(folder, settings, skip)
    for line in (*(ring.summary() for ring in reading.rings), *reading.notes):
        say(f"  {line}")
    settings.check_ring_count(sum(ring.is_posed for ring in reading.rings))
    # Bad files are named before any clip is timed.
    for ring in reading.rings:
        for path in filter(None, (ring.files[0], ring.blank)):
            if is_video(path):
                check_video(path)
    stills = {ring: Stills(folder, ring) for ring in reading.rings if not ring.is_video}
    footage: list[RingFootage] = [
        stills.get(ring) or Clip(folder, ring, index, settings)
        for index, ring in enumerate(reading.rings)
    ]

    turns = [each.ring for each in footage if each.ring.is_posed]
    if len(turns) > 1 and not turns[0].stated:
        raise needs_heights(folder, len(turns))
    if reading.strays and turns:
        first = reading.strays[0].name
        say(f"  left out {len(reading.strays)} files that are in no ring, such as {first}")
    elif strays := tuple(path for path in reading.strays if not is_video(path)):
        footage.append(Stills(folder, Ring(strays, None)))
    return footage
