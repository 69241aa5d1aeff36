"""The things in a frame that the probe points at, each outlined by SAM and described once.

The probe's boxes are rough. An outline gives a tight box, and hides the clutter around the thing
when it is compared with the products.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from gddne.repro.capture.masks import without_specks
from gddne.repro.capture.matting.sam import Prediction, Sam
from gddne.repro.detect.boxes import pairwise_iou
from gddne.repro.detect.features import DESCRIPTOR_SIZE, Features, cut_out
from gddne.repro.detect.probe import Proposals
from gddne.repro.detect.sighting import Match
from gddne.repro.detect.views import Views
from gddne.runtime.labels.masks import Bitmap, overlap

SAME_PROMPT = 0.7  # IoU, from which a box gets the outline of an earlier one
SAME_THING = 0.5  # IoU of two outlines' boxes
LEAST_PIECE = 0.1  # of the largest piece's area; a smaller piece of a mask is a speck
REACH = 0.3  # of a box's sides, beyond which its mask is not looked for
WIDER_PROMPT = 0.25  # of an outline's longer side, by which its box grows to prompt a larger one
LEAST_HELD, MOST_GROWTH = 0.5, 6  # a larger outline holds this share of it, and has this many areas
SAME_OUTLINE = 0.9  # IoU
ANY_SIDES = 40, 160  # pixels, of a box that is put at random


class Outline(NamedTuple):
    mask: Bitmap
    quality: float  # the IoU that SAM expects of it


class Found(NamedTuple):
    """Distinct things in one frame."""

    masks: list[Bitmap]
    descriptors: np.ndarray
    scores: np.ndarray  # (N, classes)


class Candidates:
    """It keeps its outlines, so that a later round pays only for new boxes."""

    def __init__(self, image: np.ndarray, sam: Sam, features: Features) -> None:
        self._image, self._sam, self._features = image, sam, features
        self._size_wh = image.shape[1], image.shape[0]
        self._encoded = cache(lambda: sam.encode(image))
        self._outlines: list[Outline] = []
        self._prompts, self._boxes = np.zeros((2, 0, 4))
        self._scores = np.zeros((0, 0))
        self._descriptors: dict[int, np.ndarray] = {}
        self._wholes: dict[tuple[Bitmap, int], list[Bitmap]] = {}
        self._matches: dict[tuple[Bitmap, int], Match] = {}

    def outline(self, boxes: np.ndarray) -> list[Outline]:
        three_each = self._sam.from_boxes(self._encoded(), boxes.tolist()) if len(boxes) else []
        return [_best(three_each[3 * n :][:3], box, self._size_wh) for n, box in enumerate(boxes)]

    def thing(self, mask: Bitmap) -> np.ndarray:
        return cut_out(self._image, mask)

    def anything(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Whatever lies in some boxes that are put at random."""
        low, high = np.log(ANY_SIDES)
        sides = np.exp(rng.uniform(low, high, (count, 1))).clip(max=self._size_wh)
        corners = rng.random((count, 2)) * (self._size_wh - sides)
        return [self.thing(x.mask) for x in self.outline(np.hstack([corners, corners + sides]))]

    def matches(self, views: Views, pairs: Sequence[tuple[Bitmap, int]]) -> list[Match]:
        """For each mask and class."""
        fresh = [pair for pair in pairs if pair not in self._matches]
        things, categories = [self.thing(mask) for mask, _ in fresh], [each for _, each in fresh]
        self._matches.update(zip(fresh, views.matches(things, categories)))
        return [self._matches[pair] for pair in pairs]

    def wholes(self, views: Views, mask: Bitmap, category: int) -> list[Bitmap]:
        """The larger outlines that are more like the class's views, the most alike first."""
        if (key := (mask, category)) not in self._wholes:
            masks = [mask, *self._larger(mask)]
            matches = self.matches(views, [(each, category) for each in masks])
            order = np.argsort([-each.likeness for each in matches], stable=True).tolist()
            self._wholes[key] = [masks[number] for number in order[: order.index(0)]]
        return self._wholes[key]

    def _larger(self, mask: Bitmap) -> list[Bitmap]:
        """The outlines of what the mask may be a part of."""
        depth = cv2.distanceTransform(np.pad(mask.pixels, 1), cv2.DIST_L2, 3)
        deepest = np.add(cv2.minMaxLoc(depth)[3], (mask.x - 1, mask.y - 1))
        box = mask.bounds + WIDER_PROMPT * max(mask.pixels.shape) * np.array([-1, -1, 1, 1])
        predictions = self._sam.from_points(self._encoded(), deepest)
        predictions += self._sam.from_boxes(self._encoded(), [box.clip(0, self._size_wh * 2)])
        kept = [mask]
        for each in predictions:
            other = _outline_in(each.at(self._size_wh), 0, 0)
            is_new = all(_mask_iou(other, earlier) < SAME_OUTLINE for earlier in kept)
            is_larger = 1 < other.area / mask.area < MOST_GROWTH
            if is_new and is_larger and shared_area(other, mask) > LEAST_HELD * mask.area:
                kept.append(other)
        return kept[1:]

    def found(self, proposals: Proposals) -> Found:
        """All things so far, each with the best scores that it has had.

        The probe learns to pass over whatever the last round missed, and that must not stick.
        """
        boxes, before = proposals.boxes, self._scores
        new = boxes[self._overlaps(boxes).max(1, initial=0) < SAME_PROMPT]
        self._outlines += self.outline(new)
        self._prompts = np.vstack([self._prompts, new])
        self._boxes = np.reshape([each.mask.bounds for each in self._outlines], (-1, 4))
        self._scores = np.zeros((len(self._boxes), proposals.scores.shape[1]))
        self._scores[: len(before), : before.shape[1]] = before
        fits = pairwise_iou(boxes, self._boxes) * [each.quality for each in self._outlines]
        for overlaps, fit, scores in zip(self._overlaps(boxes), fits, proposals.scores):
            # A box loses score where SAM is unsure, or sees no thing of that extent.
            number = overlaps.argmax()
            self._scores[number] = np.maximum(self._scores[number], fit[number] * scores)
        kept: list[int] = []
        same, best = pairwise_iou(self._boxes, self._boxes) > SAME_THING, self._scores.max(1)
        for number in np.argsort(-best)[: np.count_nonzero(best)].tolist():
            kept += [] if same[number, kept].any() else [number]
        fresh = [number for number in kept if number not in self._descriptors]
        described = self._features.descriptors([self.thing(self._outlines[n].mask) for n in fresh])
        self._descriptors.update(zip(fresh, described))
        descriptors = np.reshape([self._descriptors[n] for n in kept], (-1, DESCRIPTOR_SIZE))
        return Found([self._outlines[n].mask for n in kept], descriptors, self._scores[kept])

    def _overlaps(self, boxes: np.ndarray) -> np.ndarray:
        return np.maximum(pairwise_iou(boxes, self._prompts), pairwise_iou(boxes, self._boxes))


def _best(predictions: list[Prediction], box: np.ndarray, size_wh: tuple[int, int]) -> Outline:
    """Of a part and two wholes, the one that SAM trusts and that fits the box."""
    margin = REACH * (box[2:] - box[:2])
    left, top = (box[:2] - margin).clip(0).astype(int).tolist()
    right, bottom = np.ceil(box[2:] + margin).clip(max=size_wh).astype(int).tolist()
    masks = (_outline_in(x.at(size_wh)[top:bottom, left:right], left, top) for x in predictions)
    outlines = [Outline(mask, each.quality) for mask, each in zip(masks, predictions) if mask.area]
    whole_window = Outline(Bitmap(np.ones((bottom - top, right - left), np.uint8), left, top), 0)

    def worth(outline: Outline) -> float:
        return outline.quality * pairwise_iou(box[None], np.array([outline.mask.bounds]))[0, 0]

    return max(outlines, key=worth, default=whole_window)


def _outline_in(logits: np.ndarray, x: int, y: int) -> Bitmap:
    return Bitmap(without_specks(logits > 0, LEAST_PIECE).view(np.uint8), x, y).trimmed()


def shared_area(first: Bitmap, second: Bitmap) -> int:
    offset = first.x - second.x, first.y - second.y
    there, own = overlap(*offset, first.pixels.shape, second.pixels.shape)
    return int(np.count_nonzero(first.pixels[own] & second.pixels[there]))


def _mask_iou(first: Bitmap, second: Bitmap) -> float:
    shared = shared_area(first, second)
    return shared / (first.area + second.area - shared)
