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
from gddne.repro.detect.selection import labels_of
from gddne.repro.detect.verifier import Described, Verifier, mean_of_largest
from gddne.repro.detect.views import Views
from gddne.runtime.console import progress, say
from gddne.runtime.labels.label import Label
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
        self._templates, self._given = self._described(scenes), self._described(known)
        self._present = np.isin(range(probe.classes), self._given.numbers)
        if known:
            self._train([])

    def learn(self, frames: list[Example], cutouts: Sequence[Sequence[Path]]) -> list[list[Label]]:
        """Learn from unlabelled frames and each class's cut-outs, and return the frames' labels."""
        candidates, features = [self._candidates(frame) for frame in frames], self._probe.features
        some, rng = evenly(candidates, ARBITRARY_FRAMES), np.random.default_rng(0)
        things = [x for each in some for x in each.anything(ARBITRARY_THINGS // len(some), rng)]
        self._anything, self._views = features.descriptors(things), Views(features, cutouts, things)
        labels, count = self._round(frames, candidates)
        for _ in range(MOST_ROUNDS if count else 0):
            self._train([replace(frame, labels=own) for frame, own in zip(frames, labels)])
            before = count
            labels, count = self._round(frames, candidates)
            if count < LEAST_GAIN * before:
                break
        return labels

    def label(self, frame: Example) -> list[Label]:
        """After `learn`, for a frame that was not among those."""
        candidates = self._candidates(frame)
        return self._labels(self._checked(self._found(frame, candidates), NEW_FRAME), candidates)

    def _candidates(self, example: Example) -> Candidates:
        return Candidates(example.shown, self._sam, self._probe.features)

    def _described(self, examples: Iterable[Example]) -> Described:
        """The first few objects of each class."""
        things, categories, seen = list[np.ndarray](), list[int](), Counter[int]()
        for example in examples:
            labels = [x for x in example.labels if not x.crowd and seen[x.category] < TEMPLATES]
            boxes = boxes_of(label for label in labels if not label.mask)
            outlines = iter(self._candidates(example).outline(boxes))
            masks = [x.region() if x.mask else next(outlines).mask for x in labels]
            things += (cut_out(example.image, mask) for mask in masks)
            categories += (label.category for label in labels)
            seen.update(label.category for label in labels)
        return Described(self._probe.features.descriptors(things), np.array(categories, int))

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
        labels = list(map(self._labels, progress(found, "outlining objects"), candidates))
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
        likeness = self._views.likeness([boxes[n][0].thing(boxes[n][1]) for n in best], category)
        return float(mean_of_largest(np.sqrt(opinions[best] * likeness)[None], count)[0])

    def _checked(self, found: Found, number: int) -> Found:
        return found._replace(scores=self._verifier.scores(_in_frame(found, number), found.scores))

    def _labels(self, found: Found, candidates: Candidates) -> list[Label]:
        wholes = partial(candidates.wholes, self._views)
        return labels_of(found, self._levels, self._present, wholes)


def _in_frame(found: Found, number: int) -> Described:
    return Described(found.descriptors, np.full(len(found.descriptors), number))
