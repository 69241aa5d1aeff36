"""The masks that SAM proposes for one picture, and which of them hold a disc or a stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.masks import dilated, iou, leaves_picture, share_of, without_specks
from gddne.repro.capture.matting.cues import Cues
from gddne.repro.capture.matting.sam import Features, Prediction, Sam
from gddne.repro.capture.matting.supports import smallest_supports, support_under

LEAST_PROPOSAL_QUALITY, SURE_QUALITY = 0.6, 0.75
LEAST_PROPOSAL_AREA = 0.001  # of the picture
SAME_PROPOSAL = 0.96  # IoU of two proposals of one thing
SECOND_PIECE = 0.2  # of the first one's area, for a mask to be of two things
MOST_SUPPORT = 0.2  # share of a support that an object's mask may take in


@dataclass(frozen=True, eq=False)
class Proposal:
    mask: np.ndarray  # boolean, at the size of the cues
    quality: float  # the IoU that SAM expects, times the share of the mask that it is sure of

    @cached_property
    def box(self) -> Box:
        return Box.around(self.mask)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def leaves_picture(self) -> bool:
        return leaves_picture(self.mask)

    @cached_property
    def is_one_piece(self) -> bool:
        """False for the mask of two things that a box around both gives."""
        pieces = without_specks(dilated(self.mask), SECOND_PIECE)
        return cv2.connectedComponents(pieces.view(np.uint8))[0] == 2  # with the background

    @property
    def is_sure(self) -> bool:
        return self.quality > SURE_QUALITY


class Proposals:
    """The masks from all prompts so far. Prompts are in the cues' pixels, and `disc` is --disc."""

    def __init__(self, sam: Sam, features: Features, cues: Cues, disc: str) -> None:
        self.sam, self.features, self.cues, self.disc = sam, features, cues, disc
        self.bounds = Box.whole(cues.detail)
        self.distinct: list[Proposal] = []
        self.supports: list[np.ndarray] = []
        self._scale = np.divide(features.size_wh, self.bounds.size_wh)

    def at_points(self, points_xy: Iterable[Sequence[float]]) -> list[Proposal]:
        points = np.reshape(list(points_xy), (-1, 2))
        inside = ((points >= 0) & (points < self.bounds.size_wh)).all(1)
        return self._add(self.sam.from_points(self.features, points[inside] * self._scale))

    def in_boxes(self, boxes: Iterable[Sequence[float]]) -> list[Proposal]:
        scaled = np.array(list(boxes)) * np.tile(self._scale, 2)
        return self._add(self.sam.from_boxes(self.features, scaled))

    def objects(self) -> list[Proposal]:
        """Those that are one thing, are no wall, table or arm, and have no support in them."""
        return [
            each
            for each in self.distinct
            if each.is_one_piece and not each.leaves_picture and not self.has_support(each)
        ]

    def has_support(self, proposal: Proposal) -> bool:
        return any(
            share_of(proposal.mask, support) > MOST_SUPPORT
            or share_of(support, proposal.mask) > 0.5
            for support in self.supports
        )

    def _add(self, predictions: Iterable[Prediction]) -> list[Proposal]:
        new = []
        for prediction in predictions:
            logits = prediction.at(self.bounds.size_wh)
            stability = share_of(logits > 1, logits > -1)
            new.append(Proposal(without_specks(logits > 0), prediction.quality * stability))
        new = [each for each in new if each.area > LEAST_PROPOSAL_AREA * each.mask.size]
        ranked = sorted([*self.distinct, *new], key=lambda each: -each.quality)
        self.distinct = []
        for each in ranked:
            is_good = each.quality > LEAST_PROPOSAL_QUALITY
            if is_good and all(iou(each.mask, kept.mask) < SAME_PROPOSAL for kept in self.distinct):
                self.distinct.append(each)
        sure = [each for each in self.distinct if each.is_sure and self.disc != "no"]
        found = [
            support_under(top.mask, other.mask, self.cues, self.disc == "yes")
            for top, other in permutations(sure, 2)
            if (top in new or other in new)
            and other.box.bottom > top.box.bottom
            and not top.leaves_picture
        ]
        self.supports = smallest_supports([*self.supports, *(s for s in found if s is not None)])
        return new
