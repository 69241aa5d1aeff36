"""The layout in which things stand or lie on a plane, before one camera.

The plane's coordinates start under the camera, and run to the right and away. Their unit is a
pixel at the middle of the picture.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.labels.masks import rectangle
from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.effects.lighting import draw_lighting
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.layouts.layout import Layout, Thing, shown
from gddne.runtime.scenes.layouts.occupancy import Occupancy
from gddne.runtime.scenes.layouts.surfaces import fill, paint_colour, surface
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.sources.sides import UP

FOCAL_LENGTH = 0.9, 1.8  # over the picture's longer side
LEAST_TILT, CONVEYOR_TILT = 15, 80
FARTHEST = 1.9  # the plane's distance, over that at the middle of the picture
FAR_EDGE, SKEW = (0.7, 1.25), 0.35  # of what is in view, and radians by which the table is turned
BELT_WIDTH, RAIL = (0.7, 1.1), 0.05  # of the picture's height, and of the belt's width
SURFACE_PIXELS = 512
PLACES = 300  # that are considered in a scene
FULLEST = 0.55  # the share of the picture that the things may cover before they are made smaller
APART = 0.2  # of two things' sizes together, between their centres in the picture
MOST_MISSED = 15  # degrees by which the view of a lying object may be wrong


class Camera(NamedTuple):
    focal: float
    sin: float  # of its tilt
    cos: float
    middle: np.ndarray

    def on_plane(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels that show the plane beyond its farthest are taken to be that far."""
        across, down = (pixels - self.middle).T
        distance = 1 / np.maximum(1 + down * self.cos / (self.focal * self.sin), 1 / FARTHEST)
        return (distance * [across, self.focal * self.cos - down * self.sin]).T

    def project(self, points: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of points at this height over the plane, and how much they are enlarged."""
        (across, away), below = points.T, self.focal * self.sin - height
        zoom = self.focal / np.maximum(away * self.cos + below * self.sin, 1)
        return (zoom * [across, below * self.cos - away * self.sin]).T + self.middle, zoom


class Table(Layout):
    def arrange(self, planned: list[PlannedInstance]) -> list[PlannedInstance]:
        things, style, rng = self.things(planned), self.style, self.rng
        filmed = [each.sides.elevations for each in things if each.instance.category is not None]
        usual = np.median(filmed, 0).clip(LEAST_TILT) if filmed else (LEAST_TILT, 90)
        self._tilt = rng.uniform(*(style.tilt or usual))
        self.lighting = draw_lighting(self._tilt, style, rng)
        focal, angle = max(style.size) * rng.uniform(*FOCAL_LENGTH), math.radians(self._tilt)
        self._camera = Camera(focal, math.sin(angle), math.cos(angle), np.divide(style.size, 2))
        feet, room = self._places()
        if not things:
            return []
        area = sum(each.sides.bulk.area * each.size**2 for each in things)
        pixels = things[0].instance.pixels / (things[0].instance.size or 1)
        pixels = self.within_scale(min(pixels, math.sqrt(FULLEST * math.prod(style.size) / area)))
        things.sort(key=lambda each: each.instance.category is None)  # objects choose first
        self._taken = np.empty((0, 3))  # x, y and size of each thing in the picture
        points = self._camera.on_plane(feet)
        offsets = feet - self._camera.project(points, 0)[0]  # zero, unless a foot is too far away
        found = [put for each in things if (put := self._put(each, pixels, points, offsets, room))]
        return [instance for _, instance in sorted(found, key=lambda put: put[0])]

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """Random pixels of the plane, and the free radius around each."""
        rng, size = self.rng, self.style.size
        noise = np.random.default_rng(rng.getrandbits(64))
        if self.spots is not None:
            return noise.choice(self.spots, PLACES).astype(float), np.full(PLACES, np.inf)
        skew = rng.uniform(-SKEW, SKEW) * (self._tilt < CONVEYOR_TILT or 0.1)
        cos, sin = math.cos(skew), math.sin(skew)
        self._to_table = np.array([[cos, -sin], [sin, cos]])
        in_view = self._camera.on_plane(rectangle((0, 0, *size))) @ self._to_table
        (left, near), (right, far) = in_view.min(0), in_view.max(0)
        if self._tilt < CONVEYOR_TILT:
            far = near + (far - near) * rng.uniform(*FAR_EDGE)
        else:
            middle, half = (near + far) / 2, size[1] * rng.uniform(*BELT_WIDTH) / 2
            near, far = middle - half, middle + half
        self._edges = left, near, right, far
        feet = noise.random((PLACES, 2)) * size
        points = self._camera.on_plane(feet)
        away = (points @ self._to_table)[:, 1]
        room = np.minimum(far - away, away - near if self._tilt >= CONVEYOR_TILT else np.inf)
        is_on_plane = abs(self._camera.project(points, 0)[0] - feet).max(1) < 1
        return feet, np.where(is_on_plane, room, 0)

    def _put(
        self, thing: Thing, pixels: float, points: np.ndarray, offsets: np.ndarray, room: np.ndarray
    ) -> tuple[float, PlannedInstance] | None:
        """The thing at a free place, after its rank in depth. It takes its share of `room`."""
        camera, rng, (instance, sides, size) = self._camera, self.rng, thing
        pixels, (width, depth, height, *_) = pixels * size, sides.bulk
        up, upright = UP, pixels * height
        if height > depth and rng.random() < self.style.any_way_up:
            lying = sides.back * rng.choice((-1, 1))
            if sides.seen_from(self._tilt, lying, rng).miss < MOST_MISSED:
                up, upright, depth = lying, pixels * depth, height
        radius = pixels * max(width, depth) / 2
        lifted, zoom = camera.project(points, upright / 2)
        centres, sizes = lifted + offsets, zoom * pixels
        margin = sizes[:, None] * (0.5 - self.style.truncation)
        gaps = np.hypot(*(centres[:, None] - self._taken[:, :2]).transpose(2, 0, 1))
        is_free = (
            (room > radius)
            & ((centres > margin) & (centres < self.style.size - margin)).all(1)
            & (gaps > APART * (sizes[:, None] + self._taken[:, 2])).all(1)
        )
        if not is_free[index := is_free.argmax()]:
            return None
        np.minimum(room, np.hypot(*(points - points[index]).T) - radius, out=room)
        self._taken = np.vstack([self._taken, [*centres[index], sizes[index]]])
        distance, (across, down) = math.hypot(*points[index]), centres[index] - camera.middle
        elevation = math.degrees(math.atan2(camera.focal * camera.sin - upright / 2, distance))
        # Uprights point away from the pixel that lies under the camera.
        lean = math.atan2(across * camera.sin, camera.focal * camera.cos - down * camera.sin)
        instance = shown(instance, sides.seen_from(elevation, up, rng), sizes[index], lean)
        instance = instance._replace(at=tuple(centres[index]), height=upright * zoom[index])
        # Of two upright cylinders, the one with the shorter tangent from the camera is in front.
        return distance**2 - radius**2, instance

    def furnish(self, scene: np.ndarray, photo: np.ndarray) -> None:
        camera, (left, near, right, far) = self._camera, self._edges

        def in_picture(near: float, far: float) -> np.ndarray:
            return camera.project(rectangle((left, far, right, near)) @ self._to_table.T, 0)[0]

        if self._tilt >= CONVEYOR_TILT:
            scene[:], rail = surface(self.style.size, self.rng, photo), RAIL * (far - near)
            fill(scene, in_picture(near - rail, far + rail), paint_colour(self.rng), 1)
            top = surface((SURFACE_PIXELS, SURFACE_PIXELS), self.rng)
        else:  # a camera that looks down sees the foot of the room beyond the table
            scene[:] = np.roll(scene, max(0, math.ceil(in_picture(far, far)[:, 1].max())), 0)
            top = surface((SURFACE_PIXELS, SURFACE_PIXELS), self.rng, photo)
        # Its near corners may lie behind the camera, so the warp is fitted to what is in view.
        seen = rectangle((0, camera.middle[1], *self.style.size))
        within = (camera.on_plane(seen) @ self._to_table - (left, far)) / (right - left, near - far)
        horizon = max(0, math.ceil(camera.middle[1] - camera.focal * camera.sin / camera.cos))
        corners = np.float32([within * (SURFACE_PIXELS - 1), seen - (0, horizon)])
        warp, below = cv2.getPerspectiveTransform(*corners), scene[horizon:]
        cv2.warpPerspective(top, warp, below.shape[1::-1], below, borderMode=cv2.BORDER_TRANSPARENT)

    def place(self, sprites: list[WarpedSprite], behind: list[BackgroundObject]) -> list[Placement]:
        scene = Occupancy(behind, self.style)
        for warped in sprites:
            scene.place(warped, [warped.corner_for(*warped.instance.at)])
        return scene.placements
