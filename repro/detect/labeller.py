"""Labelling real frames unaided, with the probe, the verifier and rounds of self-training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gddne.repro.detect.boxes import areas, boxes_of, intersections
from gddne.repro.detect.probe import FIRST_RATE, STEPS_A_SCENE, Example, Probe, Proposals
from gddne.repro.detect.verifier import Described, Verifier
from gddne.runtime.console import progress, say
from gddne.runtime.labels.label import Label

SURE, DOUBTFUL = 0.4, 0.3  # scores from which a box is a label, and is left out of training
IGNORED = 0.25  # the probe may still change its mind about a box from this score up
PRESENT = 0.4  # first opinion that a class's best boxes need, for it to get any label
BEST_BOXES = 3
TEMPLATES = 100  # synthetic boxes of each class
MOST_BOXES, LEAST_PROBE_SCORE = 60, 0.15  # of a frame, that the verifier looks at
LATER_STEPS, LATER_RATE = 200, 2e-3
REAL_SHARE = 0.4  # of what the probe is shown, where there are real frames
KNOWN_WEIGHT = 2  # of a photo that the user labelled, against a frame that we did
MOST_ROUNDS, LEAST_GAIN = 3, 1.25  # another round follows one that added this many labels
NESTED = 0.8  # of the smaller box: two boxes of one class that share this much show one object
NEW_FRAME = -2  # in place of a frame's number


class Labeller:
    """Its boxes are in shares of a frame's sides, with scores. A doubtful one is a crowd."""

    def __init__(
        self, probe: Probe, scenes: list[Example], known: list[Example], frames: list[Example]
    ) -> None:
        """Learn from `scenes`, the user's `known` photos and the unlabelled `frames`."""
        self.probe, self._scenes, self._known = probe, scenes, known
        self._templates, self._given = self._described(scenes), self._described(known)
        self._train([], round(STEPS_A_SCENE * len(scenes)), FIRST_RATE)
        found = self._verified(frames)
        # Decided once, since self-training would only make the probe surer of its own mistakes.
        best = np.sort(self._verifier.first_opinion, 0)[-min(BEST_BOXES, len(frames)) :]
        self.evidence = best.sum(0) / max(1, len(best))
        self._present = self.evidence >= PRESENT
        self._present[self._given.numbers] = True
        labelled = self._count(found)
        for _ in range(MOST_ROUNDS if labelled else 0):
            taught = [self._labels(each, IGNORED) for each in found]
            examples = [replace(frame, labels=own) for frame, own in zip(frames, taught)]
            self._train(examples, LATER_STEPS, LATER_RATE)
            found = self._verified(frames)
            before, labelled = labelled, self._count(found)
            if labelled < LEAST_GAIN * before:
                break
        self.frame_labels = [self._in_shares(*pair) for pair in zip(found, frames)]

    def label(self, image: np.ndarray) -> list[Label]:
        """Of a frame that it did not learn from."""
        example = self.probe.example(image)
        (boxes, scores), described = self._propose(example, NEW_FRAME)
        return self._in_shares(Proposals(boxes, self._verifier.scores(described, scores)), example)

    def _in_shares(self, found: Proposals, frame: Example) -> list[Label]:
        return [
            replace(label, xyxy=tuple(np.divide(label.xyxy, frame.shown_wh * 2).tolist()))
            for label in self._labels(found, DOUBTFUL)
        ]

    def _count(self, found: list[Proposals]) -> int:
        count = sum(not label.crowd for each in found for label in self._labels(each, SURE))
        say(f"  sure of {count:,} objects in {len(found):,} frames")
        return count

    def _described(self, examples: Iterable[Example]) -> Described:
        """The first few objects of each class."""
        features, seen = self.probe.features, Counter[int]()
        parts = [Described(features.descriptors(np.zeros(0), np.zeros(0)), np.zeros(0, int))]
        for example in examples:
            labels = [x for x in example.labels if not x.crowd and seen[x.category] < TEMPLATES]
            categories = np.array([label.category for label in labels], int)
            seen.update(categories.tolist())
            descriptors = features.descriptors(example.image, boxes_of(labels))
            parts.append(Described(descriptors, categories))
        return Described.joined(parts)

    def _train(self, frames: list[Example], steps: int, rate: float) -> None:
        scenes, real = self._scenes, np.array([KNOWN_WEIGHT] * len(self._known) + [1] * len(frames))
        # A handful of photos must not take the whole of the real ones' share.
        share = min(REAL_SHARE, 3 * real.sum() / len(scenes))
        shares = np.r_[np.full(len(scenes), (1 - share) / len(scenes)), share * real / real.sum()]
        self.probe.train(scenes + self._known + frames, steps, rate, shares)

    def _propose(self, frame: Example, number: int) -> tuple[Proposals, Described]:
        found = self.probe.propose(frame, MOST_BOXES, LEAST_PROBE_SCORE)
        descriptors = self.probe.features.descriptors(frame.image, found.boxes)
        return found, Described(descriptors, np.full(len(descriptors), number))

    def _verified(self, frames: Sequence[Example]) -> list[Proposals]:
        pairs = [self._propose(f, n) for n, f in enumerate(progress(frames, "looking at frames"))]
        real = Described.joined([described for _, described in pairs])
        scores = np.concatenate([found.scores for found, _ in pairs])
        self._verifier = Verifier(self._templates, self._given, real, scores)
        return [Proposals(p.boxes, self._verifier.scores(own, p.scores)) for p, own in pairs]

    def _labels(self, found: Proposals, least_score: float) -> list[Label]:
        kept: list[Label] = []
        for label in sorted(found.labels(), key=lambda each: -(each.score or 0)):
            if (score := label.score or 0) < least_score:
                break
            box = boxes_of([label])
            rivals = boxes_of(x for x in kept if x.category == label.category and not x.crowd)
            if not (intersections(box, rivals) > NESTED * areas(rivals).clip(max=areas(box))).any():
                is_sure = score >= SURE and self._present[label.category]
                kept.append(replace(label, crowd=not is_sure))
        return kept
