"""The layout in which things lie on each other in a bin, seen from above."""

import math

import cv2
import numpy as np

from gddne.runtime.labels.masks import rectangle
from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.effects.lighting import draw_lighting
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.layouts.layout import Layout, shown
from gddne.runtime.scenes.layouts.occupancy import TRIES, Occupancy
from gddne.runtime.scenes.layouts.surfaces import fill, paint_colour, surface
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.sources.sides import Choice

ONE_CLASS_CHANCE = 0.4
MARGIN, RIM = (-0.03, 0.1), 0.025  # around the bin, as shares of the picture's sides
LAYERS = 1.5  # how many times over the things would cover the bin
FLOOR_ZOOM, FLOOR_LIGHT = 0.85, 0.4  # over those at the top
WALL_LIGHT = 0.45, 0.8
SHADOW_HEIGHT = 0.4  # of a thing's size: how far it lies above the next
PLACES = 200  # of which the uncovered ones are tried


class Pile(Layout):
    def arrange(self, planned: list[PlannedInstance]) -> list[PlannedInstance]:
        things, style, rng = self.things(planned), self.style, self.rng
        self.lighting = draw_lighting(90, style, rng)
        margins = np.array([rng.uniform(*MARGIN) for _ in range(4)]).reshape(2, 2)
        self._inside = (margins + RIM) * [[1], [-1]] * style.size + [(0, 0), style.size]
        objects = [each for each in things if each.instance.category is not None]
        if objects and rng.random() < ONE_CLASS_CHANCE:
            things = [each if each.instance.category is None else objects[0] for each in things]
        if not things:
            return []
        floor = np.diff(self._inside, axis=0).prod()
        if self.spots is not None:
            floor = cv2.contourArea(cv2.convexHull(self.spots.astype(np.int32)))
        area = sum(each.sides.bulk.area * each.size**2 for each in things)
        pixels, instances = self.within_scale(math.sqrt(LAYERS * floor / area)), []
        for number, (instance, sides, size) in enumerate(things):
            down = number / len(things)
            view, own = Choice(sides.any(rng), 0), pixels * size * FLOOR_ZOOM**down
            shade = 1 - (1 - FLOOR_LIGHT) * down**2
            instance = shown(instance, view, own, rng.uniform(-math.pi, math.pi), shade)
            instances.append(instance._replace(height=SHADOW_HEIGHT * own))
        return instances

    def furnish(self, scene: np.ndarray, photo: np.ndarray) -> None:
        rng, middle, size = self.rng, self._inside.mean(0), self.style.size
        colour, top = paint_colour(rng), rectangle((*self._inside[0], *self._inside[1]))
        floor, scene[:] = middle + (top - middle) * FLOOR_ZOOM, surface(size, rng, photo)
        fill(scene, top + np.sign(top - middle) * RIM * size, colour, 1.1)
        for wall in range(4):
            ends = [wall - 1, wall]
            fill(scene, np.vstack([top[ends], floor[ends[::-1]]]), colour, rng.uniform(*WALL_LIGHT))
        fill(scene, floor, colour, FLOOR_LIGHT)

    def place(self, sprites: list[WarpedSprite], behind: list[BackgroundObject]) -> list[Placement]:
        scene = Occupancy(behind, self.style)
        noise = np.random.default_rng(self.rng.getrandbits(64))
        for warped in sprites:
            if self.spots is None:
                left, top, right, bottom = warped.solid.bounds
                free = np.diff(self._inside, axis=0) - (right - left, bottom - top)
                centres = self._inside.mean(0) + (noise.random((PLACES, 2)) - 0.5) * free.clip(0)
            else:
                centres = noise.choice(self.spots, PLACES)
            tried = scene.uncovered(centres)[:TRIES].tolist()
            scene.place(warped, (warped.corner_for(x, y) for x, y in tried))
        return scene.placements
