"""The part of the probe that learns. Each cell gives class scores and its distances to four edges.

The boxes follow Tian et al.'s FCOS, and the scores' loss Li et al.'s quality focal loss.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gddne.repro.detect.boxes import areas, boxes_of
from gddne.repro.detect.features import CHANNELS
from gddne.runtime.labels.label import Label

STRIDE, WIDTH, DROPOUT = 8, 96, 0.15
FIRST_LOGIT, FIRST_LOG_DISTANCE = -4.5, 1.3  # an object is rare, and about 60 pixels wide
CORE = 0.3  # of a box's sides: the radii of the ellipse whose cells stand for the object
RIM_SCORE = 0.4  # that is taught at that ellipse's rim; it rises to 1 at the centre
CELLS_AN_OBJECT = 20  # every object counts like this many cells, whatever its size
SCORE_WEIGHT = 4


class Truth(NamedTuple):
    """What each cell should say."""

    scores: Tensor  # (classes, H, W)
    distances: Tensor  # (H, W, 4), in cells
    share: Tensor  # (H, W): the cell's share of its object, or 0 if it has none
    weight: Tensor  # (H, W): of its scores in the loss; 0 in a crowd


def _block(dilation: int) -> nn.Module:
    convolution = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(WIDTH), nn.ReLU())


class Head(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.inputs = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(count, affine=False),
                nn.Dropout2d(DROPOUT),
                nn.Conv2d(count, WIDTH, 1),
            )
            for count in CHANNELS
        )
        self.coarse, self.fine = nn.Sequential(_block(1), _block(2)), _block(1)
        self.output = nn.Conv2d(WIDTH, classes + 4, 1)
        self.output.bias = nn.Parameter(
            torch.tensor([FIRST_LOGIT] * classes + [FIRST_LOG_DISTANCE] * 4)
        )

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """From (N, H, W, C) maps: logits (N, classes, H, W), and distances (N, H, W, 4)."""
        fine, coarse, tokens = (f(each.permute(0, 3, 1, 2)) for f, each in zip(self.inputs, maps))
        coarse = coarse + F.interpolate(tokens, coarse.shape[2:], mode="bilinear")
        coarse = F.interpolate(coarse + self.coarse(coarse), fine.shape[2:], mode="bilinear")
        output = self.output(self.fine(F.relu(fine + coarse))).float()
        return output[:, :-4], output[:, -4:].permute(0, 2, 3, 1).exp()


def cell_centres(shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    y, x = (np.indices(shape) + 0.5) * STRIDE
    return x, y


def truth_of(labels: Sequence[Label], classes: int, shape: Sequence[int]) -> Truth:
    x, y = cell_centres(shape)
    scores, distances = np.zeros((classes, *shape)), np.ones((*shape, 4))
    share, weight = np.zeros(shape), np.ones(shape)
    for left, top, right, bottom in boxes_of(label for label in labels if label.crowd):
        weight[(x > left) & (x < right) & (y > top) & (y < bottom)] = 0
    objects = [label for label in labels if not label.crowd]
    for index in np.argsort(-areas(boxes_of(objects))):  # a cell in two boxes goes to the smaller
        (left, top, right, bottom), category = objects[index].xyxy, objects[index].category
        across = (x - (left + right) / 2) / max(CORE * (right - left), STRIDE)
        down = (y - (top + bottom) / 2) / max(CORE * (bottom - top), STRIDE)
        core = (off_centre := across**2 + down**2) < 1
        wanted = 1 - (1 - RIM_SCORE) * off_centre[core]
        scores[category, core] = np.maximum(scores[category, core], wanted)
        edges = np.stack([x - left, y - top, right - x, bottom - y], 2)
        distances[core], share[core] = edges[core].clip(1) / STRIDE, wanted / wanted.sum()
        weight[core] = 1
    return Truth(*(torch.from_numpy(each).half() for each in (scores, distances, share, weight)))


def detection_loss(logits: Tensor, distances: Tensor, truth: Truth) -> Tensor:
    def area(sides: Tensor) -> Tensor:
        return (sides[..., :2] + sides[..., 2:]).prod(-1)

    entropy = F.binary_cross_entropy_with_logits(logits, truth.scores, reduction="none")
    focal = entropy * (logits.sigmoid() - truth.scores).square()
    of_object, of_nothing = truth.share[:, None], truth.weight[:, None] / CELLS_AN_OBJECT
    scores = (focal * torch.where(truth.scores > 0, of_object, of_nothing)).sum()
    cells = truth.share > 0
    found, wanted = distances[cells], truth.distances[cells]
    shared = area(torch.minimum(found, wanted))
    boxes = -((shared / (area(found) + area(wanted) - shared)).log() * truth.share[cells]).sum()
    return (SCORE_WEIGHT * scores + boxes) / truth.share.sum().clamp(min=1)
