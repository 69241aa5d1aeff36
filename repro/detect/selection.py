"""From the scored things in a frame to its labels: the sure ones, whole, and the doubtful ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gddne.repro.detect.boxes import areas, boxes_of, intersections
from gddne.repro.detect.candidates import shared_area
from gddne.repro.detect.support import Claim, Support
from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap

# Plain products score lower than distinct ones, and so do the things that resemble them. So these
# are shares of a class's level, which is the mean score of its best few boxes.
SURE, DOUBTFUL = 0.45, 0.33  # from which a box is a label, and from which it is no background
COLOUR_POWER = 0.25  # as each likeness has in the verifier's score
NESTED = 0.8  # of the smaller box: two boxes of one class that share this much show one object
# No pixel shows two objects. A thing is part of another if it shares more than the first of these
# shares of its outline, and it may not grow over more than the second of another's.
MOST_SHARED, MOST_TAKEN = 0.5, 0.2
# For a mask and its class, the outlines that make a better whole of it, the best first.
Wholes = Callable[[Bitmap, int], Sequence[Bitmap]]


def supported(claims: dict[Bitmap, Claim], support: Support, levels: np.ndarray) -> list[Label]:
    """Those that are no background. Poor support lowers a score, but only colour rules it out."""
    return [
        Label(x.category, mask.bounds, mask, score=round(x.score * support.of(x), 3))
        for mask, x in claims.items()
        if x.score * support.colour_fit(x) ** COLOUR_POWER >= DOUBTFUL * levels[x.category]
    ]


def labels_of(
    things: Sequence[Label], levels: np.ndarray, present: np.ndarray, wholes: Wholes
) -> list[Label]:
    """Only a class that is `present` gets sure labels. A doubtful one is a crowd."""
    sure, doubtful = list[Label](), list[Label]()
    for thing in sorted(things, key=lambda each: -(each.score or 0)):
        label, category, mask = replace(thing, model_made=True), thing.category, thing.region()
        if _is_part(label, sure):
            continue
        if (label.score or 0) >= SURE * levels[category] and present[category]:
            whole = next((each for each in wholes(mask, category) if _is_apart(each, sure)), mask)
            sure.append(replace(label, xyxy=whole.bounds, mask=whole))
        else:
            doubtful.append(label)
    return sure + [replace(x, mask=None, crowd=True) for x in doubtful if not _is_part(x, sure)]


def _is_part(label: Label, others: list[Label]) -> bool:
    """Whether it lies mostly in another's outline, or its box nests with one of its own class."""
    box, mask = boxes_of([label]), label.region()
    rivals = boxes_of(each for each in others if each.category == label.category)
    if (intersections(box, rivals) > NESTED * areas(rivals).clip(max=areas(box))).any():
        return True
    return any(shared_area(mask, each.region()) > MOST_SHARED * mask.area for each in others)


def _is_apart(mask: Bitmap, others: list[Label]) -> bool:
    regions = (each.region() for each in others)
    return all(shared_area(mask, each) <= MOST_TAKEN * each.area for each in regions)
