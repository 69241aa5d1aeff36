"""Moving a hull's surface to where neighbouring photos agree: into hollows, and between outlines.

Each photo's depth is searched behind the hull's. The depths are then merged as signed distances,
each weighted by how clearly it won, so a surface with no pattern stays where the hull has it.
"""

from collections.abc import Sequence
from itertools import islice

import cv2
import numpy as np
from scipy import ndimage

from gddne.repro.shape.volume import BAND, SIDE, VOXEL, Cast, Points, Volume
from gddne.runtime.model.cameras import Camera, matrices, pixel_grid, to_pixels
from gddne.runtime.model.reprojection import Reprojector, Source, sample, slopes
from gddne.runtime.parallel import threaded

FINER = 2  # photos are compared at this many times the voxels' resolution
PATTERN_SIGMA, SENSOR_NOISE = 3.0, 2.0  # in their pixels, and in grey levels
NEIGHBOURS, LEAST_RADIANS, MOST_RADIANS = 4, np.radians(9), np.radians(65)
AS_NEAR = 1.7  # a neighbour may be this much further away than the nearest
SHIFTS = np.linspace(-1, 16, 24, dtype=np.float32) * VOXEL  # behind the hull
WINDOW_SIGMA = 2.25  # voxels over which agreement is summed
LEAST_SUPPORT = 0.3  # neighbours' worth of no agreement, added to those that show a point
SHIFT_COST = 0.15  # the agreement that the deepest shift must gain over none
INERTIA = 0.1  # the weight of depths at which the surface moves halfway
LEAST_FACING = 0.4


def _pattern(colour: np.ndarray) -> np.ndarray:
    """What stays alike as a surface turns under the light: its detail, at an even contrast."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine = grey - cv2.GaussianBlur(grey, (0, 0), PATTERN_SIGMA)
    return fine / np.sqrt(cv2.GaussianBlur(fine * fine, (0, 0), PATTERN_SIGMA) + SENSOR_NOISE**2)


class Stereo:
    def __init__(self, hull: Volume, cameras: np.ndarray, colours: Sequence[np.ndarray]) -> None:
        """`colours` are the views at FINER x SIDE pixels."""
        self.hull, self.cameras, self.matrices = hull, cameras, matrices(cameras)
        self.patterns, self.casts = list(map(_pattern, colours)), list(hull.cast(self.matrices))
        self.reprojector = Reprojector(cameras, [cast.seen for cast in self.casts])

    def refined(self, photos: Sequence[int]) -> Volume:
        """By the depths that are found for these photos."""
        now = self.hull.distances.clip(-BAND, BAND)
        near = (now < BAND) & (ndimage.distance_transform_edt(now < 0) < SHIFTS[-1] / VOXEL + BAND)
        points = Points(self.hull.at(near))

        def votes(photo: int) -> np.ndarray:
            found, clarity = self._matched(photo)
            slope = slopes(cv2.medianBlur(found, 3), Camera(*self.cameras[photo]).scale)
            planes = cv2.merge([found, clarity, 1 / np.sqrt(1 + np.square(slope).sum(2))])
            values, depth = points.look_up(planes, self.matrices[photo])
            found, clarity, facing = values.T
            ahead = (found - depth) / VOXEL
            weight = clarity * facing * (2 + ahead / BAND).clip(0, 1)  # it sees nothing far behind
            return np.stack(
                [weight * (ahead * facing.clip(LEAST_FACING)).clip(-BAND, BAND), weight]
            )

        sums = np.zeros((2, *near.shape), np.float32)
        sums[:, near] = sum(threaded(votes, photos))
        sums[0] -= sums[1] * now
        change, weight = (ndimage.gaussian_filter(each, 1, truncate=2.5) for each in sums)
        return Volume.of(now + change.clip(min=0) / (weight + INERTIA), self.hull.corner)

    def _neighbours(self, photo: int) -> list[Source]:
        every = self.reprojector.sources(
            self.cameras[photo], self.casts[photo].depth, LEAST_RADIANS
        )
        found = list(islice(every, NEIGHBOURS))
        return [s for s in found if s.radians < min(MOST_RADIANS, AS_NEAR * found[0].radians)]

    def _matched(self, photo: int) -> tuple[np.ndarray, np.ndarray]:
        """A photo's depth, and how clearly each pixel's was the best."""
        depth, inside = _smoothed(self.casts[photo])
        clarity, (x, y, width, height) = np.zeros_like(depth), cv2.boundingRect(np.uint8(inside))
        if not width:
            return depth, clarity
        box = np.s_[y : y + height, x : x + width]
        agreement = self._agreement(photo, depth, inside, box)
        costs = SHIFT_COST * np.abs(SHIFTS)[:, None, None] / SHIFTS[-1]
        best = (agreement - costs).argmax(0).clip(1, len(SHIFTS) - 2)
        low, top, high = np.take_along_axis(agreement, best + np.arange(-1, 2)[:, None, None], 0)
        between = ((high - low) / (2 * np.maximum(2 * top - low - high, 1e-6))).clip(-1, 1)
        depth[box] += SHIFTS[best] + between * (SHIFTS[1] - SHIFTS[0])
        clarity[box] = np.square((top - agreement.mean(0)).clip(min=0)) * inside[box]
        return depth, clarity

    def _agreement(
        self, photo: int, depth: np.ndarray, inside: np.ndarray, box: tuple[slice, slice]
    ) -> np.ndarray:
        """(shifts, H, W) over `box`: the correlation of the photo with its neighbours."""
        side, size_wh = FINER * SIDE, depth[box].shape[::-1]
        fine_box = tuple(slice(FINER * each.start, FINER * each.stop) for each in box)

        def finer(plane: np.ndarray) -> np.ndarray:
            return cv2.resize(plane, (side, side))[fine_box]

        ends = [cv2.merge([pixel_grid(side)[fine_box], finer(depth + s)]) for s in SHIFTS[[0, -1]]]
        back = np.linalg.inv(to_pixels(side) @ self.matrices[photo])
        sums = np.zeros((len(SHIFTS) + 1, *size_wh[::-1]), np.float32)
        for source in self._neighbours(photo):
            move = to_pixels(side) @ self.matrices[source.photo] @ back
            first, last = (cv2.perspectiveTransform(end, move)[..., :2].copy() for end in ends)
            sums[-1] += (trust := source.trust * inside)[box]
            own = self.patterns[photo][fine_box] * finer(trust)
            for plane, share in zip(sums, np.linspace(0, 1, len(SHIFTS))):
                at = cv2.addWeighted(first, 1 - share, last, share, 0)
                plane += cv2.resize(own * sample(self.patterns[source.photo], at), size_wh)
        sums = np.array([cv2.GaussianBlur(plane, (0, 0), WINDOW_SIGMA) for plane in sums])
        return sums[:-1] / (sums[-1] + LEAST_SUPPORT)


def _smoothed(cast: Cast) -> tuple[np.ndarray, np.ndarray]:
    """Its depth without the hull's creases, and where the object is."""
    return cv2.bilateralFilter(cast.depth, 5, 3 * VOXEL, 1), (cast.gap < 0).astype(np.float32)
