"""A shelf's boards: found in a stand mask, or made and drawn."""

import random
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.labels.masks import rectangle
from gddne.runtime.scenes.layouts.surfaces import fill, paint_colour, surface
from gddne.runtime.scenes.warp import grey_to_rgb

CELLS = 80  # along the picture's longer side, on which a stand mask's bands are told apart
LEAST_HEADROOM = 0.5  # of the boards' median, for a board to be used
EDGE = 0.13  # of a row's height: its board's front edge
BACK_LIGHT = 0.15, 0.55  # under the board above, and at the foot of the back panel
TAG_COLOURS = (245, 245, 240), (245, 245, 240), (250, 220, 60)


class Board(NamedTuple):
    left: float
    right: float
    y: float  # of its front edge's top, at its left end
    slope: float
    headroom: float

    def y_at(self, x: float) -> float:
        return self.y + self.slope * (x - self.left)


def even_boards(rows: int, size_wh: tuple[int, int]) -> list[Board]:
    height = size_wh[1] / rows
    headroom = (1 - EDGE) * height
    return [Board(0, size_wh[0], row * height + headroom, 0, headroom) for row in range(rows)]


def boards_under(spots: np.ndarray, size_wh: tuple[int, int]) -> list[Board]:
    """One along each band of the stand mask."""
    columns, rows = (spots * CELLS // max(size_wh)).T
    grid = np.zeros((CELLS, CELLS), np.uint8)
    grid[rows, columns] = 1
    count, bands = cv2.connectedComponents(cv2.dilate(grid, np.ones((1, 3), np.uint8)))
    lines = []
    for band in range(1, count):
        xs, ys = spots[bands[rows, columns] == band].T
        slope = np.mean((xs - xs.mean()) * ys) / max(xs.var(), 1)
        y = ys.mean() + slope * (xs.min() - xs.mean())
        lines.append(Board(xs.min(), xs.max() + 1, y, slope, 0))

    def headroom(board: Board) -> float:
        x = (board.left + board.right) / 2
        above = [each.y_at(x) for each in lines if each.left <= x <= each.right]
        ceiling = max((y for y in above if y < board.y_at(x)), default=0)
        return (1 - EDGE) * (board.y_at(x) - ceiling)

    boards = [each._replace(headroom=headroom(each)) for each in lines]
    usual = np.median([each.headroom for each in boards])
    return [each for each in boards if each.headroom >= LEAST_HEADROOM * usual]


def draw_shelf(
    boards: list[Board],
    tags: list[tuple[float, float]],
    backs: list[float],
    size_wh: tuple[int, int],
    rng: random.Random,
) -> np.ndarray:
    """From straight in front. `backs` has the y at which each board meets the back panel."""
    (width, height), edge = size_wh, boards[0].headroom * EDGE / (1 - EDGE)
    down = np.arange(height) * len(boards) / height % 1
    light = cv2.resize(np.uint8(255 * np.interp(down, (0, 1), BACK_LIGHT))[:, None], size_wh)
    shelf = cv2.multiply(surface(size_wh, rng), grey_to_rgb(light), scale=1 / 255)
    colour, tag = paint_colour(rng), rng.choice(TAG_COLOURS)
    for board, back in zip(boards, backs):
        fill(shelf, rectangle((0, back, width, board.y)), colour, BACK_LIGHT[1])
        fill(shelf, rectangle((0, board.y, width, board.y + edge)), colour, 1)
    for x, y in tags:
        fill(shelf, rectangle((0, 0.2, 1.6, 0.85)) * edge + (x, y), tag, 1)
        fill(shelf, rectangle((0.3, 0.45, rng.uniform(0.8, 1.3), 0.55)) * edge + (x, y), tag, 0.3)
    return shelf
