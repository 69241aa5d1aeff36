"""A shape as a grid of signed distances, and its outline and depth from any camera."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from gddne.runtime.model.cameras import pixel_grid, to_pixels
from gddne.runtime.model.reprojection import OFF_THE_OBJECT, SEEN_GAP

SIDE = 128  # of the view whose pixels are as large as the voxels
VOXEL = 2 / SIDE
BAND = 3.0  # voxels from the surface within which a distance is exact
TRIM_MARGIN = 2  # voxels
STRIDE = 0.8  # pixels by which a ray steps further than is safe, so that it gets past a rim
STEPS_A_ROUND = 4  # after which the rays that have ended are set aside
RAYS_AT_ONCE = 8 * SIDE**2
ROW = 1024  # OpenCV takes a list of points as rows of an image


class Cast(NamedTuple):
    """What each pixel's ray finds."""

    gap: np.ndarray  # pixels by which it misses the shape; under -0.5 well inside the outline
    depth: np.ndarray  # of the surface, or of where the ray comes closest to it

    @property
    def matte(self) -> np.ndarray:
        return np.clip(0.5 - self.gap, 0, 1)

    def points(self, matrix: np.ndarray) -> np.ndarray:
        """(H, W, 3): where each pixel's depth lies, for the camera that it was cast from."""
        side = len(self.depth)
        back = np.linalg.inv(to_pixels(side) @ matrix)
        return cv2.perspectiveTransform(cv2.merge([pixel_grid(side), self.depth]), back)

    @property
    def seen(self) -> np.ndarray:
        """The depth as a Reprojector takes it."""
        return np.where(self.gap < SEEN_GAP, self.depth, np.float32(OFF_THE_OBJECT))


class Points:
    """Many points, to be looked up in one view after another."""

    def __init__(self, xyz: np.ndarray) -> None:
        self.count = len(xyz)
        self._rows = np.pad(np.float32(xyz), ((0, -len(xyz) % ROW), (0, 0))).reshape(-1, ROW, 3)

    def look_up(self, image: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image's value where each point shows, and the point's depth."""
        x, y, depth = cv2.split(
            cv2.perspectiveTransform(self._rows, to_pixels(len(image)) @ matrix)
        )
        values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return values.reshape(-1, *image.shape[2:])[: self.count], depth.ravel()[: self.count]


@dataclass(frozen=True)
class Volume:
    distances: np.ndarray  # float32 (X, Y, Z), in voxels, and positive outside
    corner: np.ndarray  # (3,): where the first voxel is

    @classmethod
    def of(cls, distances: np.ndarray, corner: np.ndarray) -> Volume:
        """From distances that are right only near the surface. Rays need them far from it too."""
        far = ndimage.distance_transform_edt(distances[::2, ::2, ::2] > 1).astype(np.float32)
        far = far.repeat(2, 0).repeat(2, 1).repeat(2, 2)[tuple(map(slice, distances.shape))]
        return cls(np.maximum(distances, np.where(far > 1, 2 * far - 2, -BAND)), corner)

    def at(self, chosen: np.ndarray) -> np.ndarray:
        """(N, 3): where the voxels of a mask are."""
        return np.argwhere(chosen) * VOXEL + self.corner

    @cached_property
    def surface(self) -> np.ndarray:
        """(N, 3): points all over it."""
        return self.at(np.abs(self.distances) < 1)

    def trimmed(self, matrices: np.ndarray, way: int) -> Volume:
        """Cut level at the bottom (-1) or the top (1), by as much as leaves these views' outlines.

        Under a flat base and over a flat lid, a hull has a cone that no outline needs.
        """
        towards = matrices * np.array([1, 1, -way, 1])[:, None]  # the top is cast from behind
        needed = -np.inf
        for cast, matrix in zip(self.cast(towards), towards):
            # A ray at the outline grazes the whole cone, so those a little inside it are asked.
            inside = ndimage.binary_erosion(cast.gap < 0, iterations=TRIM_MARGIN)
            thin = (cast.gap < 0) & ~ndimage.binary_dilation(inside, iterations=3 * TRIM_MARGIN)
            needed = (way * cast.points(matrix)[inside | thin, 2]).max(initial=needed)
        heights = self.corner[2] + VOXEL * np.arange(self.distances.shape[2])
        beyond = np.float32((way * heights - needed) / VOXEL - TRIM_MARGIN)
        return Volume.of(np.maximum(self.distances, beyond.clip(max=BAND)), self.corner)

    def cast(self, matrices: np.ndarray, side: int = SIDE) -> Iterator[Cast]:
        """What each of these cameras sees, by sphere tracing."""
        step = max(1, RAYS_AT_ONCE // side**2)
        for start in range(0, len(matrices), step):
            yield from self._cast(matrices[start : start + step], side)

    def _cast(self, matrices: np.ndarray, side: int) -> Iterator[Cast]:
        half = (np.array(self.distances.shape) - 1) * VOXEL / 2
        to_grid = np.diag([*(1 / half), 1])  # grid_sample's coordinates, with the axes reversed
        to_grid[:3, 3] = -self.corner / half - 1
        views = to_pixels(side) @ matrices @ np.linalg.inv(to_grid[[2, 1, 0, 3]])
        origin, ahead = (
            torch.from_numpy(
                np.stack([cv2.perspectiveTransform(plane, back) for back in np.linalg.inv(views)])
            ).view(-1, 3)
            for plane in (np.insert(pixel_grid(side), 2, depth, 2) for depth in (0, 0.5))
        )
        heading = ahead - origin
        heading /= (heading * torch.tensor(half[::-1] / VOXEL).float()).norm(dim=1, keepdim=True)
        gaps, lengths = self._march(origin, heading, SIDE / side)
        found = torch.addcmul(origin, lengths[:, None], heading).view(-1, side, side, 3).numpy()
        for gap, points, view in zip(gaps.view(-1, side, side).numpy(), found, views):
            depth = cv2.extractChannel(cv2.perspectiveTransform(points, view), 2)
            yield Cast(gap * (side / SIDE), depth)

    def _sample(self, grid_points: Tensor) -> Tensor:
        volume, at = torch.from_numpy(self.distances)[None, None], grid_points[None, None, None]
        return F.grid_sample(volume, at, padding_mode="border", align_corners=True).view(-1)

    def _march(self, origin: Tensor, heading: Tensor, pixel: float) -> tuple[Tensor, Tensor]:
        """Each ray's least distance, and how many voxels along it that or the surface is."""
        middle, half = -origin / (heading + 1e-12), 1 / (heading + 1e-12).abs()
        length, end = (middle - half).amax(1), (middle + half).amin(1)
        gaps, lengths = torch.full_like(end, 4 * BAND), torch.zeros_like(end)
        rays = (length < end).nonzero()[:, 0]
        length, inside = length[rays], -0.55 * pixel
        while len(rays):
            own, way, least, best = (
                t.index_select(0, rays) for t in (origin, heading, gaps, lengths)
            )
            for _ in range(STEPS_A_ROUND):
                distance = self._sample(torch.addcmul(own, length[:, None], way))
                best, least = torch.where(distance < least, length, best), least.minimum(distance)
                length = length + (distance.relu() + STRIDE * pixel) * (least > inside)
            gaps[rays], lengths[rays] = least, best
            going = ((least > inside) & (length < end[rays])).nonzero()[:, 0]
            rays, length = rays[going], length[going]
        hits = (gaps < 0).nonzero()[:, 0]
        own, way, length = origin[hits], heading[hits], lengths[hits]
        for _ in range(3):  # back to the surface, by Newton's method
            points = torch.addcmul(own, length[:, None], way)
            distance = self._sample(points)
            length += distance / (self._sample(points - way) - distance).clamp(min=0.3)
        lengths[hits] = length
        return gaps, lengths
