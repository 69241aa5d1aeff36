"""Average precision at an IoU of 0.5, as COCO counts it, and the mistakes behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gddne.repro.detect.boxes import areas, boxes_of, intersections, pairwise_iou
from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Box

SAME_OBJECT, TOUCHING = 0.5, 0.1  # IoU
RECALLS = np.linspace(0, 1, 101)


class Cause(StrEnum):
    """What a false hit lies on."""

    LOOSE = "the object, with a poor or second box"
    OTHER_CLASS = "another class"
    BACKGROUND = "the background"


class Mistake(NamedTuple):
    photo: int
    label: Label  # of a miss, the true box with the best score that it got
    cause: Cause | None = None  # None for a miss


@dataclass(frozen=True)
class ClassScore:
    """Mistakes are the worst first. They count at the threshold with the best F1 score."""

    ap: float  # in per cent
    objects: int
    misses: list[Mistake]
    false_hits: list[Mistake]


def score_class(
    category: int, truths: Sequence[Sequence[Label]], found: Sequence[Sequence[Label]]
) -> ClassScore | None:
    """None if no photo shows it. Both sequences have one entry for each photo."""
    objects: list[Mistake] = []
    ranked: list[Mistake] = []
    for photo, (true, boxes) in enumerate(zip(truths, found)):
        own = sorted((each for each in boxes if each.category == category), key=_by_score)
        seen, scores = _match(category, true, own)
        ranked += (Mistake(photo, *pair) for pair in seen)
        objects += (Mistake(photo, Label(category, box, score=score)) for box, score in scores)
    if not objects:
        return None
    ranked.sort(key=lambda each: _by_score(each.label))
    hits = np.cumsum([each.cause is None for each in ranked])
    precision = np.maximum.accumulate((hits / (np.arange(len(hits)) + 1))[::-1])[::-1]
    ap = np.append(precision, 0)[np.searchsorted(hits / len(objects), RECALLS)].mean()
    f1 = 2 * hits / (np.arange(len(hits)) + 1 + len(objects))
    surest = ranked[: int(np.append(0, f1).argmax())]
    false_hits = [each for each in surest if each.cause]
    objects.sort(key=lambda each: _by_score(each.label))
    misses = objects[len(surest) - len(false_hits) :][::-1]
    return ClassScore(100 * float(ap), len(objects), misses, false_hits)


def _by_score(label: Label) -> float:
    return -(label.score or 0)


def _match(
    category: int, true: Sequence[Label], found: Sequence[Label]
) -> tuple[list[tuple[Label, Cause | None]], list[tuple[Box, float]]]:
    """The found boxes that count, each with its fault, and the true ones, each with its score."""
    own = [each for each in true if each.category == category]
    objects = [each for each in own if not (each.crowd or each.difficult)]
    boxes = boxes_of(found)
    overlaps = pairwise_iou(boxes, boxes_of(objects))
    unscored = intersections(boxes, boxes_of(each for each in own if each.crowd or each.difficult))
    excused = (unscored >= SAME_OBJECT * areas(boxes)[:, None]).any(1)
    others = pairwise_iou(boxes, boxes_of(each for each in true if each.category != category))
    scores, free = [0.0] * len(objects), np.ones(len(objects), bool)
    seen: list[tuple[Label, Cause | None]] = []
    for label, row, is_excused, other in zip(found, overlaps, excused, others):
        if (row * free).max(initial=0) >= SAME_OBJECT:
            best = int((row * free).argmax())
            scores[best], free[best] = label.score or 0, False
            seen.append((label, None))
        elif not is_excused:
            cause = Cause.LOOSE if row.max(initial=0) >= TOUCHING else Cause.BACKGROUND
            seen.append((label, Cause.OTHER_CLASS if (other >= SAME_OBJECT).any() else cause))
    return seen, [(each.xyxy, score) for each, score in zip(objects, scores)]
