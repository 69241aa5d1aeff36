"""Labelling real frames unaided: the probe finds, SAM outlines, and the verifier checks.

The probe then learns from what passed, and looks again.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gddne.repro.capture.matting.sam import Sam
from gddne.repro.detect.boxes import boxes_of
from gddne.repro.detect.candidates import Candidates, Found
from gddne.repro.detect.features import cut_out
from gddne.repro.detect.probe import Example, Probe
from gddne.repro.detect.selection import DOUBTFUL, labels_of, supported
from gddne.repro.detect.sighting import Sighting
from gddne.repro.detect.support import Claim, Support
from gddne.repro.detect.verifier import KNOWN, Described, Verifier, mean_of_largest
from gddne.repro.detect.views import Views
from gddne.runtime.console import progress, say
from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.photos.varied import evenly

LEVEL_BOXES, LEAST_LEVEL = 5, 0.45  # a class's level is the mean score of its best few boxes
PRESENT = 0.3  # the evidence that a class's best boxes need, for it to get any label
# How many those are. More frames hold more chance likenesses, so the count grows with them.
PRESENT_BOXES, FRAMES_A_PRESENT_BOX, SPARE_BOXES = 3, 12, 5
TEMPLATES = 80  # synthetic objects of each class
ARBITRARY_THINGS, ARBITRARY_FRAMES = 160, 20
MOST_BOXES, LEAST_PROBE_SCORE = 100, 0.2  # of a frame, that are outlined
LATER_STEPS, LATER_RATE = 200, 2e-3
REAL_SHARE = 0.4  # of what the probe is shown, where there are real frames
KNOWN_WEIGHT = 2  # of a photo that the user labelled, against a frame that we did
MOST_ROUNDS, LEAST_GAIN = 3, 1.02  # another round follows one that added this many labels
NEW_FRAME = -2  # in place of a frame's number


class Labeller:
    """Its labels have scores and outlines. A doubtful one is a crowd, with only a box."""

    def __init__(self, probe: Probe, sam: Sam, scenes: list[Example], known: list[Example]) -> None:
        """`probe` has learned from the `scenes`. `known` are photos that the user labelled."""
        self._probe, self._sam, self._scenes, self._known = probe, sam, scenes, known
        self._outlined = self._first_few(known)
        self._templates, self._given = map(
            self._described, [self._first_few(scenes), self._outlined]
        )
        self._present = np.isin(range(probe.classes), self._given.numbers)
        if known:
            self._train([])

    def learn(self, frames: list[Example], cutouts: Sequence[Sequence[Path]]) -> list[list[Label]]:
        """Learn from unlabelled frames and each class's cut-outs, and return the frames' labels.

        `sightings` then has every sure object, the user's too.
        """
        candidates, features = [self._candidates(frame) for frame in frames], self._probe.features
        some, rng = evenly(candidates, ARBITRARY_FRAMES), np.random.default_rng(0)
        things = [x for each in some for x in each.anything(ARBITRARY_THINGS // len(some), rng)]
        self._anything, self._views = features.descriptors(things), Views(features, cutouts, things)
        things = [cut_out(x.image, x.mask) for x in self._outlined]
        matches = self._views.matches(things, self._given.numbers.tolist())
        self._outlined = [x._replace(match=match) for x, match in zip(self._outlined, matches)]
        labels, count = self._round(frames, candidates)
        for _ in range(MOST_ROUNDS if count else 0):
            self._train([replace(frame, labels=own) for frame, own in zip(frames, labels)])
            before = count
            labels, count = self._round(frames, candidates)
            if count < LEAST_GAIN * before:
                break
        self.sightings = list(self._outlined)
        for frame, own, found in zip(frames, labels, candidates):
            sure = [label for label in own if not label.crowd]
            matches = found.matches(self._views, [(x.region(), x.category) for x in sure])
            self.sightings += (
                Sighting(x.category, frame.shown, x.region(), x.score, match)
                for x, match in zip(sure, matches)
            )
        return labels

    def label(self, frame: Example) -> list[Label]:
        """After `learn`, for a frame that was not among those."""
        candidates = self._candidates(frame)
        found = self._checked(self._found(frame, candidates), NEW_FRAME)
        return self._labels(self._claims(found, candidates, NEW_FRAME), candidates)

    def _candidates(self, example: Example) -> Candidates:
        return Candidates(example.shown, self._sam, self._probe.features)

    def _first_few(self, examples: Iterable[Example]) -> list[Sighting]:
        """Of each class's objects."""
        found, seen = list[Sighting](), Counter[int]()
        for example in examples:
            labels = [x for x in example.labels if not x.crowd and seen[x.category] < TEMPLATES]
            boxes = boxes_of(label for label in labels if not label.mask)
            outlines = iter(self._candidates(example).outline(boxes))
            masks = [x.region() if x.mask else next(outlines).mask for x in labels]
            found += (Sighting(x.category, example.shown, mask) for x, mask in zip(labels, masks))
            seen.update(label.category for label in labels)
        return found

    def _described(self, objects: list[Sighting]) -> Described:
        descriptors = self._probe.features.descriptors([cut_out(x.image, x.mask) for x in objects])
        return Described(descriptors, np.array([each.category for each in objects], int))

    def _train(self, frames: list[Example]) -> None:
        scenes, real = self._scenes, np.array([KNOWN_WEIGHT] * len(self._known) + [1] * len(frames))
        # A handful of photos must not take the whole of the real ones' share.
        share = min(REAL_SHARE, 3 * real.sum() / len(scenes))
        shares = np.r_[np.full(len(scenes), (1 - share) / len(scenes)), share * real / real.sum()]
        self._probe.train(scenes + self._known + frames, LATER_STEPS, LATER_RATE, shares)

    def _round(
        self, frames: list[Example], candidates: list[Candidates]
    ) -> tuple[list[list[Label]], int]:
        """Every frame's labels, and how many of them are sure."""
        found = list(map(self._found, progress(frames, "looking at frames"), candidates))
        real = Described.joined([_in_frame(each, number) for number, each in enumerate(found)])
        scores = np.concatenate([each.scores for each in found])
        self._verifier = Verifier(self._templates, self._given, real, self._anything, scores)
        # A class is taught no real label until it passes, so it cannot vouch for itself.
        for category in np.flatnonzero(~self._present).tolist():
            self._present[category] = self._evidence(category, found, candidates) >= PRESENT
        found = [self._checked(each, number) for number, each in enumerate(found)]
        scores = np.concatenate([each.scores for each in found])
        self._levels = mean_of_largest(scores.T, LEVEL_BOXES).clip(LEAST_LEVEL)
        claims = list(map(self._claims, found, candidates, range(len(found))))
        vectors = self._verifier.vectors(self._given.descriptors)
        given = zip(self._outlined, vectors)
        every = [Claim(KNOWN, x.category, vector, 1, x.match) for x, vector in given]
        every += (claim for own in claims for claim in own.values())
        self._support = Support(every, self._probe.classes)
        labels = list(map(self._labels, progress(claims, "outlining objects"), candidates))
        count = sum(not label.crowd for own in labels for label in own)
        say(f"  sure of {count:,} objects")
        return labels, count

    def _found(self, frame: Example, candidates: Candidates) -> Found:
        return candidates.found(self._probe.propose(frame, MOST_BOXES, LEAST_PROBE_SCORE))

    def _evidence(self, category: int, found: list[Found], candidates: list[Candidates]) -> float:
        """That the class shows at all, from its best boxes and their likeness to its views."""
        count = max(min(PRESENT_BOXES, len(found)), len(found) // FRAMES_A_PRESENT_BOX)
        boxes = [(own, mask) for each, own in zip(found, candidates) for mask in each.masks]
        opinions = self._verifier.first_opinion[:, category]
        best = np.argsort(-opinions)[: count + SPARE_BOXES].tolist()
        pairs = (boxes[number] for number in best)
        likeness = [own.matches(self._views, [(x, category)])[0].likeness for own, x in pairs]
        return float(mean_of_largest(np.sqrt(opinions[best] * likeness)[None], count)[0])

    def _checked(self, found: Found, number: int) -> Found:
        return found._replace(scores=self._verifier.scores(_in_frame(found, number), found.scores))

    def _claims(self, found: Found, candidates: Candidates, frame: int) -> dict[Bitmap, Claim]:
        """Of the things that score well enough to be more than background."""
        categories, scores = found.scores.argmax(1).tolist(), found.scores.max(1)
        likely = np.flatnonzero(scores >= DOUBTFUL * self._levels[categories]).tolist()
        matches = candidates.matches(self._views, [(found.masks[n], categories[n]) for n in likely])
        vectors = self._verifier.vectors(found.descriptors)
        return {
            found.masks[n]: Claim(frame, categories[n], vectors[n], float(scores[n]), match)
            for n, match in zip(likely, matches)
        }

    def _labels(self, claims: dict[Bitmap, Claim], candidates: Candidates) -> list[Label]:
        things = supported(claims, self._support, self._levels)
        wholes = partial(candidates.wholes, self._views)
        return labels_of(things, self._levels, self._present, wholes)


def _in_frame(found: Found, number: int) -> Described:
    return Described(found.descriptors, np.full(len(found.descriptors), number))
