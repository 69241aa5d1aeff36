"""Teaching the keyer a capture's set and colours from samples of all its rings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from gddne.repro.capture.footage.shots import Shoot, evenly, read_blank
from gddne.repro.capture.matting.keyer import Keyer, learn_colours
from gddne.repro.capture.matting.scenery import Kind, Scenery, estimate_blank, find_scenery
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError

MOST_LESSONS = 18


@dataclass(frozen=True)
class RingSet:
    """What a ring's samples say. There is no keyer if they all bring their own mattes."""

    keyer: Keyer | None
    scenery: Scenery


def learn_sets(shoots: Sequence[Shoot], settings: CaptureSettings) -> list[RingSet]:
    """A keyer for each ring. They share one colour model."""
    sets = list(in_parallel(partial(_look_at, backdrop=settings.backdrop), shoots))
    unwanted = _unwanted(shoots, sets, settings.disc)
    keyers = [_with_blank(shoot, each, unwanted) for shoot, each in zip(shoots, sets)]
    lessons = [(k, photo) for k, shoot in zip(keyers, shoots) if k for photo in shoot.samples]
    model = learn_colours([lessons[i] for i in evenly(len(lessons), MOST_LESSONS)], in_parallel)
    return [RingSet(k and replace(k, model=model), each.scenery) for k, each in zip(keyers, sets)]


def _look_at(shoot: Shoot, backdrop: str) -> RingSet:
    scenery = Scenery(Kind.NOTHING)
    if not shoot.samples:
        return RingSet(None, scenery)
    keyer = Keyer.untaught(shoot.samples, backdrop)
    if shoot.ring.elevation is not None:
        scenery = find_scenery(shoot.samples, keyer.colour, shoot.ring.elevation)
    if (blank := read_blank(shoot.ring, shoot.samples[0])) is not None:
        return RingSet(replace(keyer, blank=blank), replace(scenery, kind=Kind.NOTHING))
    return RingSet(keyer, scenery)


def _unwanted(shoots: Sequence[Shoot], sets: Sequence[RingSet], disc: str) -> set[Kind]:
    """The kinds of scenery to key out. One ring's clear sight of a disc settles it for all."""
    kinds = {
        each.scenery.kind for shoot, each in zip(shoots, sets) if shoot.ring.elevation is not None
    }
    if disc == "auto" and kinds == {Kind.DISC_OR_BASE}:
        raise GddneError(
            shoots[0].ring.path,
            "something round and wide lies still under what moves, and it could be the turntable's"
            " disc or the object's own base",
            "Pass --disc yes or --disc no, or add a blank shot.",
        )
    has_disc = disc == "yes" or (disc == "auto" and Kind.DISC in kinds)
    return {Kind.ROOM, Kind.DISC, Kind.DISC_OR_BASE} if has_disc else {Kind.ROOM}


def _with_blank(shoot: Shoot, found: RingSet, unwanted: set[Kind]) -> Keyer | None:
    if not found.keyer or found.scenery.kind not in unwanted:
        return found.keyer
    what = "the table or room" if found.scenery.kind is Kind.ROOM else "a turntable's disc (--disc)"
    say(f"  {shoot.ring.label}: keying out {what}, which stands still beside the object")
    return replace(found.keyer, blank=estimate_blank(shoot.samples, found.scenery))
