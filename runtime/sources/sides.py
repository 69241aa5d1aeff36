"""What a layout needs to know of a source: the camera of each sprite, and the object's bulk."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL
from gddne.runtime.model.cameras import rotations
from gddne.runtime.model.poses import azimuth_apart
from gddne.runtime.sources.bank import Sprite
from gddne.runtime.sources.source import Source

SAMPLES = 25  # views that are measured; an odd number, since opposite sides are equally wide
NEAR_DEGREES = 3  # by which a view may miss an elevation more than the best view does
ROUND = 0.85  # an object's least width over its greatest, above which it has no flat face
AS_WIDE = 0.9  # of the widest face, for another to count as just as wide
# Print is judged on this many cells of the extent. A front has large print, and a back has small.
PRINT_CELLS, OPAQUE = 16, 240
AS_PRINTED = 0.7  # of the front's print, for the opposite face to count as just as printed
LEAST_HEIGHT = 0.05  # of the extent
STEEPEST_LEVEL = 70  # degrees of elevation, above which a view says nothing of the height
UNPOSED_ELEVATIONS = 15.0, 30.0  # at which pack shots look right
UNPOSED_DEPTH = 0.6  # of the shorter side of a picture that has no pose
UP = np.array([0.0, 0.0, 1.0])


class Bulk(NamedTuple):
    """Lengths are shares of the extent that the object's largest view spans."""

    width: float  # of its front
    depth: float
    height: float
    area: float  # that a usual view covers, as a share of the extent's square
    front: float = 0  # the azimuth of the camera that faces its front
    is_two_faced: bool = False  # whether its front is a guess that could as well be its back


class Choice(NamedTuple):
    sprite: int
    lean: float  # radians by which the direction that should be up leans to the right in it
    miss: float = 0  # degrees by which its elevation is not the one that was asked for


@dataclass(frozen=True, eq=False)
class Sides:
    first: int  # the source's first sprite in the bank
    count: int
    posed: np.ndarray  # those of its sprites that have a pose
    rotations: np.ndarray  # (N, 3, 3) of their cameras
    elevations: tuple[float, float]  # the lowest and the highest of them
    bulk: Bulk
    front: float | None  # the azimuth of its front, as the capture names it

    def any(self, rng: random.Random) -> int:
        return self.first + rng.randrange(self.count)

    def seen_from(self, elevation: float, up: np.ndarray, rng: random.Random) -> Choice:
        """Any view of the object as it rests with its direction `up` pointing up."""
        if not len(self.posed):  # a pack shot shows its object standing, or lying under the camera
            lean, miss = (0, 0) if up is UP else (rng.uniform(-math.pi, math.pi), 90 - elevation)
            return Choice(self.any(rng), lean, miss)
        heights = np.arcsin((self.rotations[:, 2] @ -up).clip(-1, 1))
        misses = abs(np.degrees(heights) - elevation)
        near = np.flatnonzero(misses <= misses.min() + NEAR_DEGREES)
        index = int(near[rng.randrange(len(near))])
        return self._choice(index, up, misses[index])

    def facing(self, turn: float, elevation: float) -> Choice:
        """The nearest view of the upright object, from `turn` degrees to the left of its front."""
        azimuth, height = math.radians(self.bulk.front + turn), math.radians(elevation)
        level = math.cos(height)
        away = math.sin(azimuth) * level, math.cos(azimuth) * level, -math.sin(height)
        return self._choice(int((self.rotations[:, 2] @ away).argmax()), UP, 0)

    def _choice(self, index: int, up: np.ndarray, miss: float) -> Choice:
        right, down, _ = (self.rotations[index] @ up).tolist()
        return Choice(int(self.posed[index]), math.atan2(right, -down), miss)

    @property
    def back(self) -> np.ndarray:
        """The direction in which the object's back faces."""
        front = math.radians(self.bulk.front)
        return np.array([math.sin(front), math.cos(front), 0])


def measure_sides(source: Source, first: int, front: float | None, workers: int) -> Sides:
    """`front` is an azimuth as the capture names it. If None, the front is found."""
    poses, cameras = source.angles()
    posed = np.flatnonzero(~np.isnan(poses[:, 0]))
    poses, cameras = poses[posed], cameras[posed]
    if len(posed):
        elevations = float(cameras[:, 1].min()), float(cameras[:, 1].max())
        around = np.linspace(0, 360, SAMPLES, endpoint=False)[:, None]
        samples = np.unique(_nearest_level(cameras, around))
        named = None if front is None else cameras[_nearest_level(poses, front), 0]
        sprites = source.sprites(posed[samples], workers)
        bulk = _bulk([(s, c) for s, c in zip(sprites, cameras[samples]) if s], named)
        front = float(poses[_nearest_level(cameras, bulk.front), 0])
    else:
        elevations, front = UNPOSED_ELEVATIONS, None
        samples = np.unique(np.linspace(0, source.count - 1, SAMPLES).astype(int))
        views = [_measures(sprite) for sprite in source.sprites(samples, workers) if sprite]
        width, height, area, _ = np.median(views or [(1, 1, 1, 0)], 0).tolist()
        bulk = Bulk(width, UNPOSED_DEPTH * min(width, height), height, area)
    turned = rotations(cameras).astype(np.float32)
    return Sides(first, source.count, first + posed, turned, elevations, bulk, front)


def _nearest_level(angles: np.ndarray, azimuths: np.ndarray | float) -> np.ndarray:
    """For each azimuth, a view near it that is about as level as any."""
    steepness = abs(angles[:, 1])
    apart = np.hypot(azimuth_apart(angles[:, 0], azimuths), 3 * (steepness - steepness.min()))
    return apart.argmin(-1)


def _measures(sprite: Sprite) -> tuple[float, float, float, float]:
    """Its width, height and area in extents, and how much large print it shows."""
    solid = (sprite.on_black[..., 3] > HALF_LEVEL).view(np.uint8)
    _, _, width, height = cv2.boundingRect(solid)
    unit = sprite.extent
    cells = [math.ceil(side * PRINT_CELLS / unit) for side in solid.shape[::-1]]
    coarse = cv2.resize(sprite.on_black, cells, interpolation=cv2.INTER_AREA)
    edges = abs(cv2.Laplacian(coarse[..., :3], cv2.CV_32F)).sum(2)
    printed = edges[cv2.erode(coarse[..., 3], None, borderValue=0) > OPAQUE].sum()
    return width / unit, height / unit, cv2.countNonZero(solid) / unit**2, printed


def _bulk(views: list[tuple[Sprite, np.ndarray]], front: float | None) -> Bulk:
    if not views:
        return Bulk(1, 1, 1, 1)
    azimuths, elevations, _ = np.array([camera for _, camera in views]).T
    widths, heights, areas, prints = np.array([_measures(sprite) for sprite, _ in views]).T
    degrees = np.arange(360)
    width_at = np.interp(degrees, azimuths, widths, period=180)
    is_two_faced = False
    if front is None:
        faces, print_at = degrees, np.interp(degrees, azimuths, prints, period=360)
        if width_at.min() < ROUND * width_at.max():
            # A box is widest across its corners. Its faces are those of the least rectangle.
            faces = degrees[(width_at * np.roll(width_at, 90))[:90].argmin() :: 90]
            faces = faces[width_at[faces] >= AS_WIDE * width_at[faces].max()]
        front = int(faces[print_at[faces].argmax()])
        is_two_faced = bool(print_at[front - 180] >= AS_PRINTED * print_at[front])
    width, depth = width_at[(round(front) + np.array([0, 90])) % 360].tolist()
    nearest = azimuth_apart(azimuths, front).argmin()
    height, steep = min(width, depth), math.radians(abs(elevations[nearest]))
    if steep < math.radians(STEEPEST_LEVEL):
        height = (heights[nearest] - depth * math.sin(steep)) / math.cos(steep)
        # That takes it for a box, and a rounded object is taller.
        height = max(LEAST_HEIGHT, (height + heights[nearest]) / 2)
    return Bulk(width, depth, float(height), float(areas.mean()), float(front), is_two_faced)
