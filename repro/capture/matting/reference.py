"""Settling, once for a capture, which thing is the object, and giving SAM its memory of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

import numpy as np

from gddne.repro.capture.boxes import Box, normalised, union_of
from gddne.repro.capture.masks import dilated, iou, leaves_picture, resized_mask, share_of
from gddne.repro.capture.matting.cues import find_cues
from gddne.repro.capture.matting.finder import Pick, pick_at_point, pick_in_box, pick_without_hint
from gddne.repro.capture.matting.interface import AmbiguousError
from gddne.repro.capture.matting.proposals import Proposals
from gddne.repro.capture.matting.sam import Features, Memory, Sam
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.photos.varied import evenly

PROBES = 4  # photos in which the object is looked for, each by itself; as many again if need be
SMALL_OBJECT = 0.3  # of a picture's side; a smaller object is looked at again, enlarged
ENLARGED_MARGIN = 0.6  # of its size, around it then
CROP_MARGIN = 0.15  # of the object's size, around it in the crops that SAM sees
AGREES = 0.75  # IoU of one probe's pick with another's, when that is tracked into it
DIFFERS = 0.3  # the same IoU, below which they are not even a part and its whole
REFINING_MARGINS = 0, 0.025, 0.05  # of the boxes with which a picked mask is asked for again
SAME_MASK = 0.92  # IoU with it, of an answer that is used
TIE_BREAK = 0.2  # weight of a probe's own merit, beside the others' agreement
MEMORIES = 2  # probes that SAM remembers
MOST_RIVAL = 0.5  # another thing's score over the object's
LEAST_COVERAGE, GOOD_COVERAGE = 0.05, 0.4  # shares of a picture's detail
MOST_PROBES = 0.75  # the share that must agree on a thing with less than good coverage
LEAST_BESIDE_BEST = 0.3  # of the best probe's coverage


@dataclass(frozen=True)
class Reference:
    """SAM's memories of the object, at two sizes: it finds a thing best at a size that it knows."""

    wide: Sequence[Memory]  # of whole photos
    close: Sequence[Memory]  # of crops around the object
    extent: np.ndarray  # a normalised box that held the object in all those photos
    on_support: bool


@dataclass(frozen=True, eq=False)
class Probe:
    """One photo in which the object was looked for, and what was picked there."""

    place: int  # of its photo among those that were given
    photo: np.ndarray
    whole: Features
    region: Box  # the part of the photo in which the object was picked
    features: Features  # of that part
    pick: Pick

    @property
    def box(self) -> Box:
        return Box.around(self.pick.mask).to_photo(self.pick.mask, self.region)

    def mask_in(self, box: Box) -> np.ndarray:
        mask = resized_mask(self.pick.mask, self.region.size_wh)
        return box.crop(self.region.paste(mask, Box.whole(self.photo)))


def find_reference(sam: Sam, photos: Sequence[np.ndarray], disc: str) -> Reference:
    """From photos of one ring. The thing that most of the probes agree on is the object."""
    jobs = [(place, photos) for place in evenly(range(len(photos)), 2 * PROBES)]
    if len(photos) <= PROBES // 2:  # SAM reads a mirror image afresh, which gives a second opinion
        mirrored = [np.ascontiguousarray(photo[:, ::-1]) for photo in photos]
        jobs += [(place, mirrored) for place in range(len(photos))]
    first = evenly(range(len(jobs)), PROBES)
    rest = [index for index in range(len(jobs)) if index not in first]

    def look(index: int) -> Probe | None:
        place, ring = jobs[index]
        return _probe(sam, ring, place, disc, lambda proposals, _: pick_without_hint(proposals))

    @cache
    def memory(probe: Probe) -> Memory:
        return sam.remember(probe.features, probe.pick.mask)

    @cache  # the second wave compares the first one's probes too
    def match(pair: tuple[Probe, Probe]) -> float:
        target, source = pair
        tracked = sam.track(target.features, [memory(source)])
        found = tracked.at(target.pick.mask.shape[::-1]) > 0
        return iou(dilated(found, 2), dilated(target.pick.mask, 2)) * (tracked.presence > 0)

    probes: list[Probe] = []
    for fewest, wave in enumerate(filter(None, (first, rest)), 2):
        probes += filter(None, in_parallel(look, wave))
        # Several may have found only the same label, of which one has found the whole.
        least = LEAST_BESIDE_BEST * max((probe.pick.coverage for probe in probes), default=0)
        strong = [probe for probe in probes if probe.pick.coverage >= least]
        agreeing = _agreeing(strong, match) if strong else []
        places = {probe.place for probe in agreeing}
        coverage = max((probe.pick.coverage for probe in agreeing), default=0)
        needed = max(fewest, MOST_PROBES * len(probes) if coverage < GOOD_COVERAGE else 0)
        if len(agreeing) >= needed and len(places) >= min(2, len(photos)):
            break
    else:
        raise AmbiguousError("no one thing stands out in all its photos")
    if np.median([probe.pick.rival for probe in agreeing]) > min(MOST_RIVAL, coverage):
        raise AmbiguousError("two or more things in it could be the object")
    if coverage < LEAST_COVERAGE:
        raise AmbiguousError("no one thing stands out among the many in it")
    return _remember(sam, agreeing)


def hinted_reference(sam: Sam, photos: Sequence[np.ndarray], hint: Box, disc: str) -> Reference:
    """From the user's box in the first photo, or their point as a box of no size."""

    def pick(proposals: Proposals, region: Box) -> Pick | None:
        box = hint.to_picture(proposals.cues.detail, region)
        if any(hint.size_wh):
            return pick_in_box(proposals, box)
        return pick_at_point(proposals, box[:2])

    if not (probe := _probe(sam, photos, 0, disc, pick)):
        raise AmbiguousError("the hint is on nothing that lies whole within its photo")
    return _remember(sam, [probe])


def _probe(
    sam: Sam,
    ring: Sequence[np.ndarray],
    place: int,
    disc: str,
    choose: Callable[[Proposals, Box], Pick | None],
) -> Probe | None:
    photo = ring[place]
    bounds, whole = Box.whole(photo), sam.encode(photo)

    def probe_in(region: Box, features: Features) -> Probe | None:
        pick = choose(Proposals(sam, features, find_cues(photo, ring, region), disc), region)
        if pick is None or not pick.mask.any():
            return None
        return Probe(place, photo, whole, region, features, pick)

    probe = probe_in(bounds, whole)
    if not probe or max(np.divide(probe.box.size_wh, bounds.size_wh)) > SMALL_OBJECT:
        return probe
    region = probe.box.padded(ENLARGED_MARGIN, bounds)
    closer = probe_in(region, sam.encode(region.crop(photo)))
    if not closer or leaves_picture(closer.pick.mask):
        return probe
    if share_of(closer.mask_in(region), probe.mask_in(region)) < 0.5:
        return probe
    # What else the picture holds is known only from the whole of it.
    return replace(closer, pick=replace(probe.pick, mask=closer.pick.mask))


def _agreeing(
    probes: Sequence[Probe], match: Callable[[tuple[Probe, Probe]], float]
) -> list[Probe]:
    """The probe that the others bear out best, then those that agree with it.

    None of them, if as many agree on another thing.
    """
    matches = np.zeros((len(probes), len(probes)))
    matches[~np.eye(len(probes), dtype=bool)] = list(in_parallel(match, permutations(probes, 2)))
    matches = (matches + matches.T) / 2
    # Between a part and its whole, go by their coverage, and by who has noticed a disc.
    merits = [probe.pick.coverage + probe.pick.on_support for probe in probes]
    best = int((matches.sum(1) + TIE_BREAK * np.array(merits)).argmax())
    by_match: list[int] = matches[best].argsort()[::-1].tolist()
    others = [index for index in by_match if matches[best, index] > AGREES]
    rivals = [index for index in np.flatnonzero(matches[best] < DIFFERS) if index != best]
    if rivals and (matches[np.ix_(rivals, rivals)] > AGREES).sum(1).max() >= len(others):
        return []
    return [probes[index] for index in (best, *others)]


def _remember(sam: Sam, probes: Sequence[Probe]) -> Reference:
    def memories(probe: Probe) -> tuple[Memory, Memory]:
        bounds = Box.whole(probe.photo)
        close_up = probe.box.padded(CROP_MARGIN, bounds)
        features, mask = sam.encode(close_up.crop(probe.photo)), probe.mask_in(close_up)
        mask = _refined(sam, features, mask)
        return sam.remember(probe.whole, probe.mask_in(bounds)), sam.remember(features, mask)

    wide, close = zip(*in_parallel(memories, probes[:MEMORIES]))
    extent = union_of([normalised(probe.box, probe.photo) for probe in probes])
    return Reference(wide, close, extent, probes[0].pick.on_support)


def _refined(sam: Sam, features: Features, mask: np.ndarray) -> np.ndarray:
    """The mask as SAM draws it in a crop, with tips and corners that the whole photo lost."""
    boxes = [Box.around(mask).padded(share, Box.whole(mask)) for share in REFINING_MARGINS]
    finer = [each.at(features.size_wh) for each in sam.from_boxes(features, boxes)]
    alike = [logits for logits in finer if iou(logits > 0, mask) > SAME_MASK]
    return np.mean(alike, 0) > 0 if alike else mask
