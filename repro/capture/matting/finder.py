"""Choosing the object among SAM's proposals for one picture.

The cues say where it is: the proposal that holds most of the moving detail near the middle. That
may be only a label or a lid, so it then grows to the whole that SAM sees it as a part of.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.masks import (
    connected_to,
    dilated,
    eroded,
    in_a_corner,
    morph_opened,
    outline_of,
    share_of,
)
from gddne.repro.capture.matting.cues import Cues
from gddne.repro.capture.matting.proposals import Proposal, Proposals

POINTS, RETRIED = 10, 3  # prompts; and unsure masks whose boxes are prompts too
DETAIL_SPOTS = 1000  # drawn from the detail, and clustered into those points
SPOT_TRIMS = 0.002, 0.05  # shares of the spots that two box prompts leave out on each side
TIGHT_MARGIN, LOOSE_MARGIN = 0.03, 0.15  # of a box prompt's size
NEIGHBOUR_REACH = 0.06  # of a part's size: how far outside it its neighbours are prompted
STILL_WEIGHT = 0.05  # of detail that does not move, beside detail that does
INSIDE, APART = 0.9, 0.2  # shares of a mask that its whole covers, and that another thing may
LEAST_ADDED = 0.01  # share of a whole that lies beyond its part
LEAST_THIN = 0.25  # area of the thin parts that SAM has lost, over that of its mask
GROWTH_ROUNDS, MOST_NEIGHBOURS = 3, 3
MOST_OVER_LABEL = 5  # an object's area over its label's
MOST_OVER_PART = 3  # a neighbour's area over a part's; the inverse if it leaves the picture
QUALITY_SLACK = 0.05  # by which a whole that leaves the picture may score below its part
LEAST_SHARP = 0.6  # share of a part's outline that is a sharp edge; a shadow's has less
# A whole wins over its part if quality times area to this power is larger. The second is for what
# stands out from a plain backdrop.
AREA_POWER, FOREGROUND_AREA_POWER = 0.35, 1.5


@dataclass(frozen=True)
class Pick:
    mask: np.ndarray  # boolean, at the size of the cues
    coverage: float = 1.0  # its share of the picture's weighted detail
    rival: float = 0.0  # the score of the best other thing in the picture, over its own
    on_support: bool = False


def pick_without_hint(proposals: Proposals) -> Pick | None:
    cues = proposals.cues
    saliency = _saliency(cues)
    y, x = np.nonzero(saliency)
    if not len(x):
        return None
    rng = np.random.default_rng(0)
    drawn = rng.choice(len(x), DETAIL_SPOTS, p=saliency[y, x] / saliency[y, x].sum())
    spots = np.stack([x, y], 1)[drawn] + rng.random((DETAIL_SPOTS, 2))
    centres = kmeans2(spots, POINTS, minit="++", seed=rng)[0]
    found = proposals.at_points([*centres, np.divide(proposals.bounds.size_wh, 2).tolist()])
    boxes = [np.quantile(spots, (cut, 1 - cut), axis=0).ravel().tolist() for cut in SPOT_TRIMS]
    # SAM is seldom sure of the whole around a point, but it is once it has that whole's box.
    unsure = [each for each in found if not each.is_sure and not each.leaves_picture]
    unsure.sort(key=lambda each: -saliency[each.mask].sum())
    boxes += [list(each.box) for each in unsure[:RETRIED]]
    proposals.in_boxes(boxes if cues.foreground is None else [*boxes, Box.around(cues.foreground)])

    for _ in range(GROWTH_ROUNDS):  # growing may show that the first choice stood on a disc
        if not (scores := _scores(proposals, saliency)):
            return None if cues.foreground is None or proposals.supports else Pick(cues.foreground)
        best = _grown(proposals, max(scores, key=scores.__getitem__), saliency)
        if not proposals.has_support(best):
            break
    else:
        return None
    mask = _with_thin_parts(best.mask, proposals)
    near, scores = dilated(mask, 2), _scores(proposals, saliency)
    own = max((s for each, s in scores.items() if share_of(near, each.mask) > INSIDE), default=0)
    rival = max((s for each, s in scores.items() if share_of(near, each.mask) < APART), default=0)
    coverage = float(saliency[near].sum() / saliency.sum())
    return Pick(mask, coverage, rival / max(own, 1e-9), bool(proposals.supports))


def pick_at_point(proposals: Proposals, point_xy: tuple[int, int]) -> Pick | None:
    """The best of SAM's masks for the point, and for the boxes around those masks."""
    found = proposals.at_points([point_xy])
    if not (boxes := [each.box for each in found if not each.leaves_picture]):
        return None
    near = Box(*point_xy, *point_xy).grown(3, proposals.bounds)
    found = [each for each in found + proposals.in_boxes(boxes) if near.crop(each.mask).any()]
    found = [each for each in found if not each.leaves_picture]
    found = [each for each in found if not proposals.has_support(each)] or found
    best = max(found, key=lambda each: each.quality * each.area**AREA_POWER, default=None)
    return Pick(best.mask, on_support=bool(proposals.supports)) if best else None


def pick_in_box(proposals: Proposals, box: Box) -> Pick | None:
    """The surest mask that fills the box and stays within it."""
    inside = np.zeros_like(proposals.cues.detail)
    box.padded(TIGHT_MARGIN, proposals.bounds).crop(inside)[:] = True

    def fit(each: Proposal) -> float:
        extent = np.minimum(np.divide(each.box.size_wh, np.maximum(box.size_wh, 1)), 1).prod()
        return each.quality * extent**0.5 * share_of(inside, each.mask) ** 2

    found = proposals.in_boxes([box])
    return Pick(max(found, key=fit).mask & inside) if found else None


def _saliency(cues: Cues) -> np.ndarray:
    """Detail, above all where it moves, and near the middle, where people put their subject."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in cues.detail.shape), indexing="ij")
    edges = cv2.dilate(cues.detail * STILL_WEIGHT + cues.moving, None, iterations=2)
    return edges * np.exp(-2 * (x * x + y * y))


def _scores(proposals: Proposals, saliency: np.ndarray) -> dict[Proposal, float]:
    """By the detail that each holds, and by its density: a wall's outline has much detail too."""
    scores = {}
    for each in proposals.objects():
        held = saliency[dilated(each.mask, 2)]
        sharp = share_of(dilated(proposals.cues.detail), outline_of(each.mask))
        scores[each] = each.quality * sharp * float(held.sum() * np.sqrt(held.mean()))
    return scores


def _grown(proposals: Proposals, part: Proposal, saliency: np.ndarray) -> Proposal:
    """The whole that `part` belongs to. Its neighbours are tried as other parts of that."""
    for _ in range(GROWTH_ROUNDS):
        boxes = {part.box.padded(share, proposals.bounds) for share in (TIGHT_MARGIN, LOOSE_MARGIN)}
        boxes |= {part.box.union(each.box) for each in _neighbours(proposals, part, saliency)}
        proposals.in_boxes(sorted(boxes))
        if proposals.has_support(part):
            break
        wholes = [
            each
            for each in proposals.distinct
            if share_of(each.mask, part.mask) > INSIDE
            and not proposals.has_support(each)
            and (not each.leaves_picture or _is_cut_off_whole(each, part))
        ]
        before = part
        part = max([part, *wholes], key=lambda each: _score_as_whole(each, before, proposals.cues))
        if share_of(before.mask, part.mask) > INSIDE:
            break
    return part


def _is_cut_off_whole(whole: Proposal, part: Proposal) -> bool:
    """Whether `whole` is an object that leaves the picture, and `part` only its label.

    An arm leaves it too, but does not surround what it holds. A backdrop is far larger.
    """
    if whole.area > MOST_OVER_LABEL * part.area or in_a_corner(whole.mask):
        return False
    surrounds = share_of(eroded(whole.mask, 3), outline_of(part.mask)) > 0.5
    return surrounds and whole.quality > part.quality - QUALITY_SLACK


def _neighbours(proposals: Proposals, part: Proposal, saliency: np.ndarray) -> list[Proposal]:
    left, top, right, bottom = part.box
    x, y, reach = (
        (left + right) / 2,
        (top + bottom) / 2,
        2 + NEIGHBOUR_REACH * max(part.box.size_wh),
    )
    outside = [(x, top - reach), (x, bottom + reach), (left - reach, y), (right + reach, y)]
    proposals.at_points([*outside, (x, (top + y) / 2)])  # the last finds what is on a disc
    near = dilated(part.mask, 3)
    touching = [
        each
        for each in proposals.distinct
        if each.is_sure
        and 0 < share_of(near, each.mask) < INSIDE
        and each.area
        < (part.area / MOST_OVER_PART if each.leaves_picture else part.area * MOST_OVER_PART)
        and not proposals.has_support(each)
    ]
    touching.sort(key=lambda each: -each.quality * saliency[each.mask & ~near].sum())
    return touching[:MOST_NEIGHBOURS]


def _score_as_whole(whole: Proposal, part: Proposal, cues: Cues) -> float:
    added = whole.mask & ~dilated(part.mask, 2)
    if share_of(added, whole.mask) < LEAST_ADDED:
        return whole.quality
    is_attached = share_of(connected_to(dilated(whole.mask), part.mask), added) > INSIDE
    is_sharp = share_of(dilated(cues.detail), outline_of(whole.mask) & added) > LEAST_SHARP
    if not (whole.is_sure and is_attached and is_sharp):
        return 0
    stands_out = cues.foreground is not None and share_of(cues.foreground, added) > 0.5
    power = FOREGROUND_AREA_POWER if stands_out else AREA_POWER
    return whole.quality * (whole.area / part.area) ** power


def _with_thin_parts(mask: np.ndarray, proposals: Proposals) -> np.ndarray:
    """Add the wires or tubes that SAM has lost, if they stand out from a plain backdrop."""
    cues = proposals.cues
    if cues.foreground is None:
        return mask
    rest = cues.foreground & ~dilated(mask, 2)
    for support in proposals.supports:
        rest &= ~dilated(support, 3)
    thin = rest & ~dilated(morph_opened(rest, 3), 2)
    if cues.moving.any():  # a cable is thin too
        thin &= dilated(cues.moving, 2)
    is_much = np.count_nonzero(thin) > LEAST_THIN * np.count_nonzero(mask & cues.foreground)
    return mask | (dilated(thin, 2) & cues.foreground) if is_much else mask
