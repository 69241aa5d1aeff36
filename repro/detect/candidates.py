"""The things in a frame that the probe points at, each outlined by SAM and described once.

The probe's boxes are rough. An outline gives a tight box, and hides the clutter around the thing
when it is compared with the products.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gddne.repro.capture.masks import without_specks
from gddne.repro.capture.matting.sam import Prediction, Sam
from gddne.repro.detect.boxes import pairwise_iou
from gddne.repro.detect.features import DESCRIPTOR_SIZE, Features
from gddne.repro.detect.probe import Proposals
from gddne.runtime.labels.masks import Bitmap

SAME_PROMPT = 0.7  # IoU, from which a box gets the outline of an earlier one
SAME_THING = 0.5  # IoU of two outlines' boxes
LEAST_PIECE = 0.1  # of the largest piece's area; a smaller piece of a mask is a speck
REACH = 0.3  # of a box's sides, beyond which its mask is not looked for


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
        self._encoded = cache(lambda: sam.encode(image))
        self._outlines: list[Outline] = []
        self._prompts, self._boxes = np.zeros((2, 0, 4))
        self._scores = np.zeros((0, 0))
        self._descriptors: dict[int, np.ndarray] = {}

    def outline(self, boxes: np.ndarray) -> list[Outline]:
        three_each = self._sam.from_boxes(self._encoded(), boxes.tolist()) if len(boxes) else []
        size_wh = self._image.shape[1], self._image.shape[0]
        return [_best(three_each[3 * n : 3 * n + 3], box, size_wh) for n, box in enumerate(boxes)]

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
        described = self._features.descriptors(self._image, [self._outlines[n].mask for n in fresh])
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
    outlines = []
    for each in predictions:
        pixels = without_specks(each.at(size_wh)[top:bottom, left:right] > 0, LEAST_PIECE)
        mask = Bitmap(pixels.view(np.uint8), left, top).trimmed()
        outlines += [Outline(mask, each.quality)] if mask.area else []
    whole_window = Outline(Bitmap(np.ones(pixels.shape, np.uint8), left, top), quality=0)

    def worth(outline: Outline) -> float:
        return outline.quality * pairwise_iou(box[None], np.array([outline.mask.bounds]))[0, 0]

    return max(outlines, key=worth, default=whole_window)
