"""The layout in which runs of one product stand in rows.

Things are laid out as if seen from straight in front, and `_warp` takes that to the picture.
"""

import math
from bisect import bisect
from collections import Counter, defaultdict
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.labels.masks import rectangle
from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.effects.lighting import draw_lighting
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.layouts.boards import EDGE, Board, boards_under, draw_shelf, even_boards
from gddne.runtime.scenes.layouts.layout import Layout, Thing, shown
from gddne.runtime.scenes.layouts.occupancy import Occupancy
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import WarpedSprite
from gddne.runtime.sources.sides import Choice

RUN, SPACING = (2, 7), 1.04  # places in a run, and a place's width over its product's
STRAY_CHANCE, GAP_CHANCE = 0.12, 0.04  # of a run being one thing left there, and of an empty place
SET_BACK_CHANCE, SECOND_CHANCE = 0.08, 0.35  # of a thing standing deep, and of one being behind it
TURNED_CHANCE, TURN_SIGMA = 0.05, 7  # of a thing facing any way, and the degrees of the others
OPPOSITE_CHANCE = 0.25  # of a run showing its other face, if either may be the front
STAGGER = 0.3  # of its width, by which a thing at the back may stand aside
HEADROOM, BACK_LIGHT = 1.15, 0.65
FOCAL_LENGTH, EYE = (1.1, 1.8), (0.1, 0.5)  # over the picture's longer side, and over its height
KEYSTONE = 0.06  # of the picture's sides, by which each of the shelf's corners may lie inside it
BOARD_DEPTH = 1.5  # over its headroom


class Place(NamedTuple):
    thing: Thing
    width: float  # over the extent of the largest object
    run: int
    turn: float  # degrees from its front
    is_stray: bool
    is_empty: bool


class Shelf(Layout):
    def arrange(self, planned: list[PlannedInstance]) -> list[PlannedInstance]:
        style, rng, size = self.style, self.rng, self.style.size
        self._wanted = Counter(each.category is None for each in planned)
        self.lighting = draw_lighting(0, style, rng)._replace(slope=None)  # boards shade each row
        self._focal, self._eye = max(size) * rng.uniform(*FOCAL_LENGTH), size[1] * rng.uniform(*EYE)
        frame, self._tags = rectangle((0, 0, *size)), list[tuple[float, float]]()
        inset = np.array([rng.uniform(0, KEYSTONE) for _ in range(8)]).reshape(4, 2)
        seen = frame + inset * (size - 2 * frame) * (self.spots is None)
        self._warp = cv2.getPerspectiveTransform(*np.float32([frame, seen]))
        places = self._places(self.things(planned))
        length = sum(each.width for each in places) or 1
        tall = HEADROOM * max((_tall(each.thing) for each in places), default=1)
        if self.spots is None:
            most = (1 - EDGE) * size[1] / (tall * self.within_scale(0))
            count = math.sqrt((1 - EDGE) * size[1] * length / (size[0] * tall))
            self._boards = even_boards(max(1, min(round(count), int(most))), size)
        else:
            self._boards = boards_under(self.spots, size)
        rows = _shared_out(places, self._boards)
        pixels = min(each.headroom for each in self._boards) / tall
        if self.spots is None and rows:  # on a photo's shelves, things keep to the boards' size
            pixels = min(pixels, size[0] / max(sum(p.width for p in row) for _, row in rows))
        found = [each for row in rows for each in self._row(*row, self.within_scale(pixels))]
        return [instance for _, instance in sorted(found, key=lambda each: each[0])]

    def _places(self, things: list[Thing]) -> list[Place]:
        """As many objects and distractors as were planned. The first of a run gives its product."""
        rng, runs = self.rng, list[list[Place]]()
        for is_object in (True, False):
            left = [each for each in things if (each.instance.category is not None) == is_object]
            while left:
                is_stray = rng.random() < STRAY_CHANCE
                count = min(len(left), 1 if is_stray else rng.randint(*RUN))
                thing, left = left[0], left[count:]
                bulk = thing.sides.bulk
                width = SPACING * thing.size * max(bulk.width, is_stray * bulk.depth)
                gaps = sum(rng.random() < GAP_CHANCE for _ in range(count))
                empty = rng.sample([False, True], count + gaps, counts=[count, gaps])
                turn = 180 * (bulk.is_two_faced and rng.random() < OPPOSITE_CHANCE)
                runs.append([Place(thing, width, len(runs), turn, is_stray, e) for e in empty])
        rng.shuffle(runs)
        return [place for run in runs for place in run]

    def _row(
        self, board: Board, places: list[Place], pixels: float
    ) -> list[tuple[tuple[float, float], PlannedInstance]]:
        """Each thing after its rank in depth. Spare room goes between the runs."""
        rng, found, run = self.rng, [], None
        spare = board.right - board.left - pixels * sum(each.width for each in places)
        between = max(0, spare) / len({each.run for each in places})
        x = board.left - between / 2
        for place in places:
            if place.run != run:
                x, run = x + between, place.run
                self._tags.append((x, board.y_at(x)))
            x += (width := place.width * pixels)
            if x > board.right + 1:
                break
            step = pixels * place.thing.size * place.thing.sides.bulk.depth * SPACING
            deepest = max(0, BOARD_DEPTH * board.headroom - step)
            depths = [min(deepest, step * rng.uniform(1, 2)) * (rng.random() < SET_BACK_CHANCE)]
            if (
                not (place.is_stray or depths[0])
                and step < deepest
                and rng.random() < SECOND_CHANCE
            ):
                depths.append(step)
            for depth in () if place.is_empty else depths:
                aside = width * STAGGER * rng.uniform(-1, 1) * bool(depth)
                own = x - width / 2 + aside
                rank = depth, abs(own - self.style.size[0] / 2)
                found.append((rank, self._stood(place, board, own, depth, pixels)))
        return found

    def _stood(
        self, place: Place, board: Board, x: float, depth: float, pixels: float
    ) -> PlannedInstance:
        (instance, sides, size), rng, middle = place.thing, self.rng, self.style.size[0] / 2
        zoom, tall = self._focal / (self._focal + depth), pixels * _tall(place.thing)
        # The board above would hide what is drawn higher.
        y = max(self._y_at(board.y_at(x), depth), board.y_at(x) - board.headroom + zoom * tall)
        y, x = min(y, board.y_at(x)), middle + (x - middle) * zoom
        view = Choice(instance.sprite, 0)
        if len(sides.posed):
            turn = math.degrees(math.atan2(x - middle, self._focal)) + rng.gauss(0, TURN_SIGMA)
            is_turned = place.is_stray or rng.random() < TURNED_CHANCE
            turn += 360 * rng.random() if is_turned else place.turn
            elevation = math.degrees(math.atan2(y - tall / 2 - self._eye, self._focal))
            view = sides.facing(-turn if instance.mirrored else turn, elevation)
        marks = np.array([[(x, y), (x, y - 1), (x + 1, y)]])
        foot, above, beside = cv2.perspectiveTransform(marks, self._warp)[0].tolist()
        zoom *= min(math.dist(foot, above), math.dist(foot, beside))
        lean = math.atan2(above[0] - foot[0], foot[1] - above[1])
        instance = shown(instance, view, pixels * size * zoom, lean, BACK_LIGHT if depth else 1)
        return instance._replace(at=tuple(foot), height=zoom * tall)

    def _y_at(self, front: float, depth: float) -> float:
        """Where a board's top shows at that depth. Above the eye, its front edge hides it."""
        return front - max(0, front - self._eye) * depth / (self._focal + depth)

    def furnish(self, scene: np.ndarray, photo: np.ndarray) -> None:
        size = self.style.size
        backs = [self._y_at(each.y, BOARD_DEPTH * each.headroom) for each in self._boards]
        shelf = draw_shelf(self._boards, self._tags, backs, size, self.rng)
        cv2.warpPerspective(shelf, self._warp, size, scene, borderMode=cv2.BORDER_TRANSPARENT)

    def place(self, sprites: list[WarpedSprite], behind: list[BackgroundObject]) -> list[Placement]:
        """For each thing that shows behind another, one is taken away, so the count holds."""
        shows = [each.warped for each in self._filled(sprites, [])]
        kept = []
        for kind, wanted in self._wanted.items():  # objects, and distractors
            own = [n for n, each in enumerate(shows) if (each.instance.category is None) == kind]
            kept += self.rng.sample(own, min(len(own), wanted))
        return self._filled([shows[index] for index in sorted(kept)], behind)

    def _filled(
        self, sprites: list[WarpedSprite], behind: list[BackgroundObject]
    ) -> list[Placement]:
        scene = Occupancy(behind, self.style)
        for warped in sprites:
            (x, y), (left, _, right, bottom) = warped.instance.at, warped.solid.bounds
            scene.place(warped, [(round(x - (left + right) / 2), round(y) - bottom + 1)])
        return scene.placements


def _shared_out(places: list[Place], boards: list[Board]) -> list[tuple[Board, list[Place]]]:
    """Each board that gets any, with a stretch of the places in proportion to its length."""
    ends = list(accumulate(each.width for each in places))
    lengths = np.cumsum([each.right - each.left for each in boards])
    shares, rows = (lengths[:-1] / lengths[-1]).tolist(), defaultdict(list)
    for place, end in zip(places, ends):
        rows[boards[bisect(shares, (end - place.width / 2) / ends[-1])]].append(place)
    return list(rows.items())


def _tall(thing: Thing) -> float:
    """In its lowest views."""
    bulk, angle = thing.sides.bulk, math.radians(max(0, thing.sides.elevations[0]))
    return thing.size * min(1, bulk.height * math.cos(angle) + bulk.depth * math.sin(angle))
