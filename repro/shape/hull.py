"""The visual hull: all that lies inside every view's outline, but for what a few mattes lack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from gddne.repro.shape.volume import BAND, SIDE, VOXEL, Points, Volume
from gddne.runtime.images import HALF_LEVEL, resized
from gddne.runtime.parallel import threaded

COARSE = 4  # voxels in each side of a cell of the first search
REACH = 1.75  # of the space that is searched: the diagonal of a cube that fills the view
# Of so many views, one may lack a part that no other outline shows, and one a part that others do.
VIEWS_FOR_ONE_IGNORED, VIEWS_FOR_ONE_OUTVOTED = 40, 20
TOLERANCE = 1.0  # voxels by which an outline and the hull may disagree
RIM_WIDTH, RIM_SIGMA = 1.2, 1.5  # voxels: of the rays that measure a rim, and of their effect
RIM_INERTIA = 0.01  # the density of such rays at which the surface moves halfway


def _distances_within(mask: np.ndarray) -> np.ndarray:
    found = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.sqrt(np.rint(found * found)).clip(min=1)  # OpenCV's last bit varies from run to run


def _signed_distances(matte: np.ndarray) -> np.ndarray:
    solid = matte > HALF_LEVEL
    pixels = _distances_within(~solid) - _distances_within(solid) + 0.5 - matte / np.float32(255)
    return pixels * (SIDE / len(matte))


@dataclass(frozen=True)
class Outlines:
    distances: Sequence[np.ndarray]  # each pixel's from the outline, in voxels, positive outside
    matrices: np.ndarray

    @classmethod
    def of(cls, mattes: Sequence[np.ndarray], matrices: np.ndarray) -> Outlines:
        return cls(list(threaded(_signed_distances, mattes)), matrices)

    def hull(self) -> Volume | None:
        """None if the outlines share nothing."""
        ignored = len(self.matrices) // VIEWS_FOR_ONE_IGNORED
        doubted = ignored + 1 + len(self.matrices) // VIEWS_FOR_ONE_OUTVOTED
        cells = (round(2 * REACH / VOXEL / COARSE),) * 3
        coarse = np.indices(cells).reshape(3, -1).T * COARSE * VOXEL - REACH
        near = (self._largest(coarse, doubted + 1)[-1] < COARSE + BAND).reshape(cells)
        if not near.any():
            return None
        (box,) = ndimage.find_objects(near.view(np.uint8))
        near = near[box].repeat(COARSE, 0).repeat(COARSE, 1).repeat(COARSE, 2)
        corner = (
            np.array([each.start for each in box]) * COARSE - (COARSE - 1) / 2
        ) * VOXEL - REACH
        distances = np.full(near.shape, BAND, np.float32)
        xyz = np.argwhere(near) * VOXEL + corner
        largest = self._largest(xyz, doubted + 1)[ignored:]
        distances[near] = largest[0]
        disputed = np.flatnonzero((largest[0] > 0) & (largest[-1] < TOLERANCE))
        if len(disputed):
            votes = self._wanting(xyz[disputed], Volume.of(distances, corner))
            largest[0, disputed] = largest[np.clip(votes - 1, 0, len(largest) - 1), disputed]
            distances[near] = largest[0]
        return Volume.of(distances, corner) if distances.min() < 0 else None

    def _looked_up(self, xyz: np.ndarray, images: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        points = Points(xyz)
        return threaded(lambda pair: points.look_up(*pair)[0], zip(images, self.matrices))

    def _largest(self, xyz: np.ndarray, count: int) -> np.ndarray:
        """(count, N): each point's largest distances outside the outlines, falling."""
        largest = np.full((count, len(xyz)), -np.inf, np.float32)
        for distances in self._looked_up(xyz, self.distances):
            for row in largest:
                distances, row[:] = np.minimum(row, distances), np.maximum(row, distances)
        return largest

    def _wanting(self, xyz: np.ndarray, shape: Volume) -> np.ndarray:
        """For each point, how many views show the object about there and the shape does not."""
        lacking = (
            (cast.gap > TOLERANCE) & (resized(distances, cast.gap.shape) < 0)
            for cast, distances in zip(shape.cast(self.matrices), self.distances)
        )
        grown = [cv2.dilate(each.view(np.uint8), None, iterations=2) for each in lacking]
        return np.sum(list(self._looked_up(xyz, grown)), 0, int)

    def fitted(self, shape: Volume) -> Volume:
        """The shape with its rims moved onto the outlines. Carving errs inwards with every flaw."""
        places, errors = [], []
        for cast, distances, matrix in zip(
            shape.cast(self.matrices), self.distances, self.matrices
        ):
            rim = (cast.gap > 0) & (cast.gap < RIM_WIDTH)
            places.append(cast.points(matrix)[rim])
            errors.append((cast.gap - resized(distances, rim.shape))[rim])
        now = shape.distances
        voxels = np.rint((np.concatenate(places) - shape.corner) / VOXEL).astype(int)
        index = np.ravel_multi_index(tuple(voxels.T), now.shape, mode="clip")
        total, density = (
            ndimage.gaussian_filter(
                np.bincount(index, weights, now.size).astype(np.float32).reshape(now.shape),
                RIM_SIGMA,
                truncate=3,
            )
            for weights in (np.concatenate(errors).clip(-TOLERANCE, BAND), None)
        )
        return Volume.of(now.clip(max=BAND + 1) - total / (density + RIM_INERTIA), shape.corner)
