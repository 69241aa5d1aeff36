"""Labelling real frames unaided: the probe finds, SAM outlines, and the verifier checks.

The probe then learns from what passed, and looks again.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gddne.repro.capture.matting.sam import Sam
from gddne.repro.detect.boxes import areas, boxes_of, intersections
from gddne.repro.detect.candidates import Candidates, Found
from gddne.repro.detect.probe import Example, Probe
from gddne.repro.detect.verifier import Described, Verifier, mean_of_largest
from gddne.runtime.console import progress, say
from gddne.runtime.labels.label import Label

# Plain products score lower than distinct ones, and so do the things that resemble them. So these
# are shares of a class's level, which is the mean score of its best few boxes.
SURE, DOUBTFUL = 0.58, 0.33  # from which a box is a label, and from which it is no background
LEVEL_BOXES, LEAST_LEVEL = 5, 0.45
PRESENT = 0.28  # the first opinion that a class's best boxes need, for it to get any label
# How many those are. More frames hold more chance likenesses, so the count grows with them.
PRESENT_BOXES, FRAMES_A_PRESENT_BOX = 3, 12
TEMPLATES = 80  # synthetic objects of each class
MOST_BOXES, LEAST_PROBE_SCORE = 100, 0.2  # of a frame, that are outlined
LATER_STEPS, LATER_RATE = 200, 2e-3
REAL_SHARE = 0.4  # of what the probe is shown, where there are real frames
KNOWN_WEIGHT = 2  # of a photo that the user labelled, against a frame that we did
MOST_ROUNDS, LEAST_GAIN = 3, 1.02  # another round follows one that added this many labels
NESTED = 0.8  # of the smaller box: two boxes of one class that share this much show one object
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

    def learn(self, frames: list[Example]) -> list[list[Label]]:
        """Learn from unlabelled frames, and return their labels."""
        candidates = [self._candidates(frame) for frame in frames]
        labels, count = self._labelled(self._verified(frames, candidates))
        for _ in range(MOST_ROUNDS if count else 0):
            self._train([replace(frame, labels=own) for frame, own in zip(frames, labels)])
            before = count
            labels, count = self._labelled(self._verified(frames, candidates))
            if count < LEAST_GAIN * before:
                break
        return labels

    def label(self, frame: Example) -> list[Label]:
        """After `learn`, for a frame that was not among those."""
        return self._labels(self._checked(self._found(frame, self._candidates(frame)), NEW_FRAME))

    def _candidates(self, example: Example) -> Candidates:
        return Candidates(example.shown, self._sam, self._probe.features)

    def _described(self, examples: Iterable[Example]) -> Described:
        """The first few objects of each class."""
        describe, seen = self._probe.features.descriptors, Counter[int]()
        parts = [Described(describe(np.zeros(0), []), np.zeros(0, int))]
        for example in examples:
            labels = [x for x in example.labels if not x.crowd and seen[x.category] < TEMPLATES]
            boxes = boxes_of(label for label in labels if not label.mask)
            outlines = iter(self._candidates(example).outline(boxes))
            masks = [x.region() if x.mask else next(outlines).mask for x in labels]
            categories = np.array([label.category for label in labels], int)
            seen.update(categories.tolist())
            parts.append(Described(describe(example.image, masks), categories))
        return Described.joined(parts)

    def _train(self, frames: list[Example]) -> None:
        scenes, real = self._scenes, np.array([KNOWN_WEIGHT] * len(self._known) + [1] * len(frames))
        # A handful of photos must not take the whole of the real ones' share.
        share = min(REAL_SHARE, 3 * real.sum() / len(scenes))
        shares = np.r_[np.full(len(scenes), (1 - share) / len(scenes)), share * real / real.sum()]
        self._probe.train(scenes + self._known + frames, LATER_STEPS, LATER_RATE, shares)

    def _found(self, frame: Example, candidates: Candidates) -> Found:
        return candidates.found(self._probe.propose(frame, MOST_BOXES, LEAST_PROBE_SCORE))

    def _verified(self, frames: list[Example], candidates: list[Candidates]) -> list[Found]:
        found = list(map(self._found, progress(frames, "looking at frames"), candidates))
        real = Described.joined([_in_frame(each, number) for number, each in enumerate(found)])
        scores = np.concatenate([each.scores for each in found])
        self._verifier = Verifier(self._templates, self._given, real, scores)
        # A class is taught no real label until it passes, so it cannot vouch for itself.
        count = max(min(PRESENT_BOXES, len(frames)), len(frames) // FRAMES_A_PRESENT_BOX)
        best = mean_of_largest(self._verifier.first_opinion.T, count)
        self._present |= best >= PRESENT
        return [self._checked(each, number) for number, each in enumerate(found)]

    def _checked(self, found: Found, number: int) -> Found:
        return found._replace(scores=self._verifier.scores(_in_frame(found, number), found.scores))

    def _labelled(self, found: list[Found]) -> tuple[list[list[Label]], int]:
        scores = np.concatenate([each.scores for each in found])
        self._levels = mean_of_largest(scores.T, LEVEL_BOXES).clip(LEAST_LEVEL)
        labels = list(map(self._labels, found))
        count = sum(not label.crowd for own in labels for label in own)
        say(f"  sure of {count:,} objects")
        return labels, count

    def _labels(self, found: Found) -> list[Label]:
        kept: list[Label] = []
        for mask, scores in sorted(zip(found.masks, found.scores), key=lambda pair: -pair[1].max()):
            category, score = int(scores.argmax()), round(float(scores.max()), 3)
            if (share := score / self._levels[category]) < DOUBTFUL:
                continue
            label = Label(category, mask.bounds, mask, score=score, model_made=True)
            box = boxes_of([label])
            rivals = boxes_of(x for x in kept if x.category == category and not x.crowd)
            if not (intersections(box, rivals) > NESTED * areas(rivals).clip(max=areas(box))).any():
                is_sure = share >= SURE and self._present[category]
                kept.append(label if is_sure else replace(label, mask=None, crowd=True))
        return kept


def _in_frame(found: Found, number: int) -> Described:
    return Described(found.descriptors, np.full(len(found.descriptors), number))
