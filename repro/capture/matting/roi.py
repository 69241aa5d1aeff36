"""The region of interest around the object, in which a minimum cut finds its outline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.imaging import local_range
from gddne.repro.capture.matting.backdrop import BackdropModel
from gddne.repro.capture.matting.difference import (
    LIGHT_SIGMAS,
    OPPONENT,
    TINT_GAIN,
    Difference,
    heuristic_log_odds,
)
from gddne.repro.capture.matting.graphcut import minimum_cut
from gddne.repro.capture.matting.mixtures import ColourModel
from gddne.runtime.images import reduced

WORKING_SIDE = 384  # of the object's box
ROI_MARGIN = 0.1  # of the object's size, around it
# Colour's log-odds are held to this, and SAM's reach about 10. So colour decides only where SAM
# is unsure: along the outline, in gaps and on thin parts.
COLOUR_LIMIT = 4.0
HEURISTIC_SHARE = 0.3  # of the colour evidence, once the mixtures are fitted
# The cost of a pixel of outline where the picture shows no edge, in log-odds. Colour alone needs
# more of it, to tell a grey object from its soft shadow.
OUTLINE_COST_ALONE, OUTLINE_COST_WITH_PRIOR = 8.0, 2.0
# Shares of that cost: what is always paid, what a sharp edge saves, and what a steep one saves.
BASE_COST, SHARP_SAVING, STEEP_SAVING = 0.03, 0.85, 0.15
STEEP_SLOPE, EDGE_NOISE = 300, 1.5  # squared levels for each pixel
RINGING = 0.012  # of the contrast nearby, that a codec leaves as false edges


@dataclass(frozen=True)
class Roi:
    """A part of a photo at working size, beside the backdrop that lies behind it."""

    box: Box
    backdrop: BackdropModel
    picture: np.ndarray  # float32 RGB
    plate: np.ndarray
    diff: Difference

    @classmethod
    def of(
        cls, photo: np.ndarray, box: Box, backdrop: BackdropModel, side: int = WORKING_SIDE
    ) -> Roi:
        picture = reduced(box.crop(photo), side).astype(np.float32)
        plate = backdrop.plate(box, picture.shape[1::-1])
        return cls(box, backdrop, picture, plate, Difference.between(picture, plate))

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]

    @cached_property
    def heuristic(self) -> np.ndarray:
        return heuristic_log_odds(self.diff, self.backdrop.light_noise, self.backdrop.tint_noise)

    @cached_property
    def edge_costs(self) -> tuple[np.ndarray, ...]:
        return tuple(_edge_costs(self.picture, self.diff.strength))

    def evidence(self, model: ColourModel | None) -> np.ndarray:
        """Each pixel's log-odds of being the object, by its colour alone."""
        if model is None:
            return self.heuristic.copy()
        learned = np.clip(model.log_odds(self.diff), -COLOUR_LIMIT, COLOUR_LIMIT)
        return HEURISTIC_SHARE * self.heuristic + (1 - HEURISTIC_SHARE) * learned

    def cut(self, evidence: np.ndarray, cost: float) -> np.ndarray:
        across, down = self.edge_costs
        return minimum_cut(evidence, cost * across, cost * down) > 0


def learn_colours(examples: Iterable[tuple[Roi, np.ndarray, np.ndarray]]) -> ColourModel | None:
    """From regions, each with the masks of what is surely the object and surely not."""
    points = []
    for roi, inside, outside in examples:
        dim = roi.diff.light < -LIGHT_SIGMAS * roi.backdrop.light_noise
        points.append([roi.diff.at(where) for where in (inside, outside & ~dim, outside & dim)])
    return ColourModel.fit(*map(np.concatenate, zip(*points))) if points else None


def _edge_costs(picture: np.ndarray, strength: np.ndarray) -> Iterator[np.ndarray]:
    """The cost of cutting across, then down. It is low at sharp edges, which shadows lack."""
    planes = cv2.split(cv2.transform(picture, OPPONENT * [[1], [TINT_GAIN], [TINT_GAIN]]))
    ringing = RINGING * local_range(strength, pixels=4)
    for shape in ((1, -1), (-1, 1)):
        step = np.array([0, -1, 1], np.float32).reshape(shape)
        gentle = cv2.getGaussianKernel(7, 1.5, cv2.CV_32F).reshape(shape)
        sharp, steep = np.zeros((2, *strength.shape), np.float32)
        for plane in planes:
            slope = cv2.filter2D(plane, -1, step)
            excess = slope - cv2.filter2D(slope, -1, gentle)
            sharp += np.minimum(np.maximum(excess * slope, 0), excess * excess)
            steep += slope * slope
        noise = EDGE_NOISE + 4 * float(np.median(sharp[::4, ::4])) + ringing * ringing
        cost = BASE_COST + SHARP_SAVING / (1 + sharp / (2 * noise))
        yield cost + STEEP_SAVING / (1 + steep / STEEP_SLOPE)
