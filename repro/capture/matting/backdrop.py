"""Estimating the clean plate, which is what a frame would show without the object."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.imaging import sampling_warp
from gddne.repro.capture.masks import resized_mask
from gddne.runtime.images import resized

BACKDROP_COLOURS = {
    "white": (225, 225, 225),
    "green": (50, 160, 70),
    "blue": (40, 70, 180),
    "black": (20,) * 3,
}
GRID = 32
SURROUNDINGS = 0.3  # of a crop's size, in which its shadow may fall beyond it
DARK_OFFSET = 16  # keeps ratios of dark pixels from being all noise
# Bands of the picture, from 0 in its middle to 1 at its edge, in which the backdrop is looked for.
OUTER_BAND, INNER_BAND = (0.7, 1), (0.3, 0.8)
OBJECT_BAND = 0.25  # within which no pixel is trusted to be backdrop
VOTERS, VOTED_COLOURS = 800, 200  # cells that vote for the backdrop's colour, and the choices
LEAST_VOTE = 0.2  # share of a band
PLAIN_STEP = 10  # levels between neighbouring cells, at which they are half as plain
ALIKE_TINT, ALIKE_LIGHT = 0.15, 0.25  # deviations of the log ratio of two colours that are alike
FIT_ROUNDS = 6  # in the first half, only plain cells near the edge count
TUKEY_REACH, LEAST_MISFIT = 3.5, 0.7  # cells beyond so many median misfits, in levels, are ignored
FIT_WEIGHT, TINT_STIFFNESS = 500, 100  # of the cells, and of the penalty on tint, beside light's
LIGHT_NOISE_GAIN, TINT_NOISE_GAIN = 1.5, 0.85  # from a median deviation to a standard one
LEAST_LIGHT_NOISE, LEAST_TINT_NOISE = 1.0, 0.8  # levels
# The light is a polynomial in x and y with these powers, and a ridge penalty keeps it smooth.
POWERS = [(i, j) for i in range(5) for j in range(5) if i + j <= 3 or (i, j) == (2, 2)]

_AXIS = (np.arange(GRID) + 0.5) / GRID * 2 - 1
_Y, _X = (axis.ravel() for axis in np.meshgrid(_AXIS, _AXIS, indexing="ij"))
_OUTWARD = np.maximum(abs(_X), abs(_Y))
_TERMS = np.stack([_X**i * _Y**j for i, j in POWERS], 1)
_STIFFNESS = np.diag([0.0 if i + j == 0 else 0.02 * (i + j) ** 2 for i, j in POWERS]) + 1e-9


@dataclass(frozen=True)
class BackdropModel:
    """The backdrop in one region of a photo: smooth light, on the blank shot if there is one."""

    region: Box
    light: np.ndarray  # float32 (GRID, GRID, 3), over the region
    blank: np.ndarray | None  # float32 RGB over the region, at any size
    light_noise: float  # how far, in levels, the bare backdrop strays in brightness
    tint_noise: float  # and in colour

    def plate(self, box: Box, size_wh: tuple[int, int]) -> np.ndarray:
        """float32 RGB of the empty `box`, at the given size."""
        plate = self._part(self.light, box, size_wh)
        if self.blank is not None:
            plate = plate * (self._part(self.blank, box, size_wh) + DARK_OFFSET)
        return np.clip(plate - DARK_OFFSET, 1, 255)

    def _part(self, image: np.ndarray, box: Box, size_wh: tuple[int, int]) -> np.ndarray:
        warp = sampling_warp(image, self.region, box, size_wh)
        sx, sy = warp.diagonal()
        if sx > 1.5:  # bilinear sampling alone would alias
            smaller = round(image.shape[1] / sx), round(image.shape[0] / sy)
            return self._part(resized(image, smaller), box, size_wh)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, warp, size_wh, None, flags, cv2.BORDER_REPLICATE)


def backdrop_colour(photos: Sequence[np.ndarray], named: str = "auto") -> np.ndarray:
    """The RGB colour that fills the frames' edges or, if the room does, the plainest one within."""
    grids = np.array([_grid(photo) for photo in photos])
    plain = np.array([_plainness(grid) for grid in grids])
    for inner, outer in (OUTER_BAND, INNER_BAND):
        band = (inner < _OUTWARD) & (outer > _OUTWARD)
        some = np.random.default_rng(0).permutation(len(grids) * band.sum())[:VOTERS]
        colours, weight = grids[:, band].reshape(-1, 3)[some], plain[:, band].ravel()[some]
        choices = colours[:VOTED_COLOURS]
        votes = np.array([_likeness(colours, colour) @ weight for colour in choices])
        if named != "auto":
            votes *= _likeness(choices, np.array(BACKDROP_COLOURS[named], float), tolerance=3)
        weight *= _likeness(colours, choices[votes.argmax()])
        if named == "auto" and weight.mean() > LEAST_VOTE:
            break
    return np.average(colours, 0, weight)


def fit_backdrop(
    photo: np.ndarray, region: Box, colour: np.ndarray, blank: np.ndarray | None = None
) -> BackdropModel:
    """Fit smooth light to the pixels that agree with it, working inwards from the region's edge.

    `colour` is the backdrop's, roughly. `blank` is the whole photo without the object, at any size.
    """
    seen = _grid(region.crop(photo))
    if blank is not None:
        blank = region.to_picture(blank, Box.whole(photo)).crop(blank)
    base = np.ones_like(seen) if blank is None else _grid(blank) + DARK_OFFSET
    ratio = (seen + DARK_OFFSET) / base
    alike = _likeness(seen, colour, tolerance=1.5) + 1e-9
    trust = alike * _plainness(seen) * np.maximum(_OUTWARD - OBJECT_BAND, 0) ** 2
    fitted = np.array([_median(channel, trust) for channel in ratio.T])
    for step in range(FIT_ROUNDS):
        misfit = np.linalg.norm((ratio - fitted) * base, axis=1)
        reach = TUKEY_REACH * max(_median(misfit, trust), LEAST_MISFIT)
        weight = np.clip(1 - (misfit / reach) ** 2, 0, 1) ** 2
        weight *= trust if step < FIT_ROUNDS / 2 else alike
        weighted = _TERMS.T * (weight * FIT_WEIGHT / weight.sum())
        normal, usual = weighted @ _TERMS, np.average(ratio, 0, weight)
        bright = np.outer(ratio @ usual / (usual @ usual), usual)  # colour varies less than light
        fitted = _TERMS @ (
            np.linalg.solve(normal + _STIFFNESS, weighted @ bright)
            + np.linalg.solve(normal + TINT_STIFFNESS * _STIFFNESS, weighted @ (ratio - bright))
        )

    plate = np.clip(fitted * base - DARK_OFFSET, 1, 255)
    along = (seen * plate).sum(1) / (plate**2).sum(1)
    tint = np.linalg.norm(seen - along[:, None] * plate, axis=1)
    light = abs(along - 1) * np.linalg.norm(plate, axis=1) / np.sqrt(3)
    return BackdropModel(
        region,
        fitted.reshape(GRID, GRID, 3).astype(np.float32),
        blank,
        max(LIGHT_NOISE_GAIN * _median(light, trust), LEAST_LIGHT_NOISE),
        max(TINT_NOISE_GAIN * _median(tint, trust), LEAST_TINT_NOISE),
    )


def backdrop_around(
    photo: np.ndarray, box: Box, mask: np.ndarray, blank: np.ndarray | None = None
) -> BackdropModel:
    """The backdrop near an object that is known: `mask` shows it in `box`, at any size."""
    outside = ~resized_mask(mask, (GRID, GRID)).ravel()
    colour = np.median(_grid(box.crop(photo))[outside if outside.any() else ...], 0)
    return fit_backdrop(photo, box.padded(SURROUNDINGS, Box.whole(photo)), colour, blank)


def _grid(photo: np.ndarray) -> np.ndarray:
    picked = cv2.resize(photo, (2 * GRID, 2 * GRID), interpolation=cv2.INTER_NEAREST_EXACT)
    return resized(picked[..., :3].astype(np.float32), (GRID, GRID)).reshape(-1, 3).astype(float)


def _plainness(grid: np.ndarray) -> np.ndarray:
    """Near 1 where a cell is like its neighbours."""
    cells = grid.reshape(GRID, GRID, 3)
    step = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(2)
    return 1 / (1 + (step.ravel() / PLAIN_STEP) ** 2)


def _likeness(colours: np.ndarray, colour: np.ndarray, tolerance: float = 1) -> np.ndarray:
    """Near 1 for the same hue under somewhat more or less light."""
    logs = np.log((colours + 2 * DARK_OFFSET) / (colour + 2 * DARK_OFFSET))
    light = logs.mean(1)
    tint = ((logs - light[:, None]) ** 2).sum(1)
    return np.exp(-(tint / ALIKE_TINT**2 + light**2 / ALIKE_LIGHT**2) / (2 * tolerance**2))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """Each frame needs 11 or more of these, and `np.quantile` takes three times as long."""
    order = values.argsort()
    total = weights[order].cumsum()
    return float(values[order[np.searchsorted(total, total[-1] / 2)]])
