"""The probe detector. Each image's features are worked out once, so a training takes seconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gddne.repro.detect.boxes import pairwise_iou
from gddne.repro.detect.features import load_features
from gddne.repro.detect.head import STRIDE, Head, Truth, cell_centres, detection_loss, truth_of
from gddne.runtime.console import progress
from gddne.runtime.images import read_image, resized
from gddne.runtime.labels.label import Label
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.scene import GREY

PIXELS = 640 * 480  # at which it sees every image
SIDE_STEP, MOST_ASPECT = 16, 4
SCENES_A_CLASS, FEWEST_SCENES, MOST_SCENES = 25, 120, 400
STEPS_A_SCENE, FIRST_RATE = 2.5, 4e-3
MOST_DETECTIONS, LEAST_DETECTION = 100, 0.03  # of an image, and the score that one needs
BATCH, WEIGHT_DECAY, WARM_UP = 3, 0.05, 0.1
CELLS_COMPARED = 800  # the best of an image, among which boxes are merged
SAME_BOX = 0.5  # IoU


@dataclass(frozen=True)
class Example:
    """An image as the probe sees it: scaled to fit the probe's size, and padded."""

    image: np.ndarray
    shown_wh: tuple[int, int]  # without the padding
    maps: list[Tensor]
    labels: Sequence[Label] = ()  # in these pixels; a crowd is neither taught nor ruled out

    @property
    def shown(self) -> np.ndarray:
        return self.image[: self.shown_wh[1], : self.shown_wh[0]]


class Proposals(NamedTuple):
    boxes: np.ndarray  # (N, 4)
    scores: np.ndarray  # (N, classes)


def scenes_needed(classes: int) -> int:
    return min(max(SCENES_A_CLASS * classes, FEWEST_SCENES), MOST_SCENES)


class Probe:
    def __init__(self, classes: int, like_wh: tuple[int, int], device: str = "auto") -> None:
        """It works at the shape of an image of the size `like_wh`."""
        aspect = np.clip(like_wh[0] / like_wh[1], 1 / MOST_ASPECT, MOST_ASPECT)
        width, height = np.sqrt([PIXELS * aspect, PIXELS / aspect]) / SIDE_STEP
        self.size_wh = round(width) * SIDE_STEP, round(height) * SIDE_STEP
        self.classes, self.features = classes, load_features(device)
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            self.head = Head(classes).to(self.features.device)
        for weight in (each for each in self.head.parameters() if each.ndim == 4):
            weight.data = weight.data.to(memory_format=torch.channels_last)

    def example(self, image: np.ndarray, labels: Iterable[Label] = ()) -> Example:
        zoom = float(min(np.divide(self.size_wh, image.shape[1::-1])))
        width, height = (max(1, round(side * zoom)) for side in image.shape[1::-1])
        canvas = np.full((*self.size_wh[::-1], 3), GREY, np.uint8)
        canvas[:height, :width] = resized(image, (width, height))
        moved = [each.moved((zoom, zoom)).clipped((width, height)) for each in labels]
        moved = [each for each in moved if min(each.xywh[2:]) >= 1]
        return Example(canvas, (width, height), self.features.maps(canvas), moved)

    def example_of(self, photo: Photo, classes: tuple[str, ...]) -> Example:
        image = read_image(photo.path, least_side=max(self.size_wh))
        return self.example(image, photo.numbered(photo.labels_at(image.shape[1::-1]), classes))

    def _run(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        device, dtype = self.features.device, self.features.dtype
        maps = [torch.stack(level).to(dtype) for level in zip(*(each.maps for each in examples))]
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            return self.head(maps)

    def learn(self, scenes: Sequence[Example]) -> None:
        self.train(scenes, round(STEPS_A_SCENE * len(scenes)), FIRST_RATE)

    def train(
        self, examples: Sequence[Example], steps: int, rate: float, shares: np.ndarray | None = None
    ) -> None:
        """Go on from the present weights. `shares` says how often each example is shown."""
        device, shape = self.features.device, examples[0].maps[0].shape[:2]
        truths = [truth_of(each.labels, self.classes, shape) for each in examples]
        adam = torch.optim.AdamW(self.head.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(adam, rate, steps, pct_start=WARM_UP)
        batches = np.random.default_rng(0).choice(len(examples), (steps, BATCH), p=shares)
        self.head.train()
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            for batch in progress(batches, "training the probe"):
                parts = zip(*(truths[index] for index in batch))
                truth = Truth(*(torch.stack(part).to(device, torch.float32) for part in parts))
                adam.zero_grad()
                detection_loss(*self._run([examples[index] for index in batch]), truth).backward()
                adam.step()
                schedule.step()
        self.head.eval()

    @torch.no_grad()
    def propose(self, example: Example, most: int, least_score: float) -> Proposals:
        """The best boxes. Each is the mean of those that overlap it, whatever their class."""
        logits, distances = (each[0].cpu() for each in self._run([example]))
        scores = logits.sigmoid().flatten(1).T.numpy()
        centres = np.stack(cell_centres(logits.shape[1:]) * 2, 2)
        boxes = (centres + distances.numpy() * STRIDE * [-1, -1, 1, 1]).reshape(-1, 4)
        boxes = boxes.clip(0, example.shown_wh * 2)
        best = scores.max(1) * (boxes[:, 2:] > boxes[:, :2] + 1).all(1)
        cells = np.argsort(-best)[: min(CELLS_COMPARED, np.count_nonzero(best > least_score))]
        boxes, scores, best = boxes[cells], scores[cells], best[cells]
        free, merged, merged_scores = np.ones(len(cells), bool), list[np.ndarray](), []
        while free.any() and len(merged) < most:
            overlaps = pairwise_iou(boxes[free.argmax(), None], boxes)[0]
            group = free & (overlaps > SAME_BOX)
            merged.append(np.average(boxes[group], 0, (best * overlaps)[group] ** 2))
            merged_scores.append(scores[group].max(0))
            free &= ~group
        return Proposals(np.reshape(merged, (-1, 4)), np.reshape(merged_scores, (-1, self.classes)))

    def detect(self, example: Example, size_wh: tuple[int, int]) -> list[Label]:
        """For scoring, in an image of the given size. A box may come under several classes."""
        boxes, scores = self.propose(example, MOST_DETECTIONS, LEAST_DETECTION)
        boxes = boxes * np.divide(size_wh * 2, example.shown_wh * 2)
        return [
            Label(category, tuple(boxes[index].tolist()), score=float(scores[index, category]))
            for index, category in np.argwhere(scores > LEAST_DETECTION).tolist()
        ]
