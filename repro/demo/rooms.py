"""Painted backgrounds for the demo: shelves, desks, kitchen counters and floors."""

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 480
WALLS = [(226, 220, 206), (196, 210, 214), (206, 214, 194), (232, 214, 196), (170, 184, 200)]
WOODS = [(196, 152, 104), (150, 104, 68), (216, 186, 144), (116, 82, 60), (176, 160, 142)]
THINGS = [
    (160, 74, 66),
    (70, 100, 136),
    (214, 184, 110),
    (92, 128, 104),
    (226, 222, 212),
    (64, 66, 76),
]


def paint_room(number: int) -> np.ndarray:
    """RGB; the same number always gives the same room."""
    rng = np.random.default_rng(number)
    room = _pick(rng, WALLS) * (1 + 0.012 * _noise(rng, (HEIGHT, WIDTH), 24, 24))
    (_shelves, _desk, _counter, _floor)[number % 4](room, rng)
    x, y = np.linspace(-1, 1, WIDTH) - rng.uniform(-0.7, 0.7), np.linspace(-0.7, 1.3, HEIGHT)
    room *= (1.06 - 0.08 * (x**2 + y[:, None] ** 2)).astype(np.float32)[..., None]
    return cv2.convertScaleAbs(cv2.GaussianBlur(room, (0, 0), 0.9))


def _shelves(room: np.ndarray, rng: np.random.Generator) -> None:
    wood, gap = _pick(rng, WOODS), int(rng.integers(150, 200))
    for top in range(int(rng.integers(110, 150)), HEIGHT + gap, gap):
        _clutter(room, rng, top, gap - 50)
        if top < HEIGHT:
            _shade(room, top + 16, 50)
            room[top : top + 16] = _grain(rng, wood, (16, WIDTH))[: HEIGHT - top]
    for left in (0, WIDTH - 18):
        room[:, left : left + 18] = 0.9 * _grain(rng, wood, (18, HEIGHT)).transpose(1, 0, 2)


def _desk(room: np.ndarray, rng: np.random.Generator) -> None:
    edge = int(rng.integers(190, 250))
    _window(room, rng, edge - 50)
    _ground(room, edge, _planks(rng, 160))
    _clutter(room, rng, edge + 14, 110)


def _counter(room: np.ndarray, rng: np.random.Generator) -> None:
    edge, tile = int(rng.integers(220, 280)), int(rng.integers(30, 46))
    for row, top in enumerate(range(0, edge, tile)):
        room[top : top + 2] *= 0.84
        for left in range(-tile * (row % 2), WIDTH, 2 * tile):
            room[top : top + tile, max(left, 0) : left + 2 * tile] *= rng.uniform(0.96, 1.04)
            room[top : top + tile, max(left, 0) : max(left + 2, 0)] *= 0.84
    mottle = 0.04 * _noise(rng, (HEIGHT, 1280), 3, 3) + 0.04 * _noise(rng, (HEIGHT, 1280), 60, 90)
    _ground(room, edge, np.float32(rng.uniform(90, 215)) * (1 + mottle) * (1, 0.99, 0.96))
    _clutter(room, rng, edge + 12, 100)


def _floor(room: np.ndarray, rng: np.random.Generator) -> None:
    edge = int(rng.integers(130, 200))
    boards = _planks(rng, 48)
    left, top = int(rng.integers(300, 700)), int(rng.integers(150, 260))
    rug = boards[top : top + 190, left : left + 380]
    rug[:] = _pick(rng, THINGS) * (1 + 0.05 * _noise(rng, rug.shape[:2], 2, 2))
    cv2.rectangle(rug, (16, 14), (364, 176), (222, 212, 190), 6)
    _window(room, rng, edge - 45)
    room[edge - 20 : edge] = (238, 236, 230)
    _ground(room, edge, boards)
    _plant(room, rng, int(rng.integers(40, 600)), edge + 24, 130)


def _ground(room: np.ndarray, edge: int, surface: np.ndarray) -> None:
    """Lay a 1280-wide surface from the row `edge` towards the camera."""
    source = np.array([(0, 0), (1280, 0), (960, HEIGHT), (320, HEIGHT)], np.float32)
    depth = HEIGHT - edge
    target = np.array([(0, 0), (WIDTH, 0), (WIDTH, depth), (0, depth)], np.float32)
    warp = cv2.getPerspectiveTransform(source, target)
    room[edge:] = cv2.warpPerspective(surface, warp, (WIDTH, depth), borderMode=cv2.BORDER_REFLECT)
    _shade(room, edge, 30)


def _planks(rng: np.random.Generator, width: int) -> np.ndarray:
    boards = _grain(rng, _pick(rng, WOODS), (1280, HEIGHT))
    for top in range(0, 1280, width):
        boards[top : top + width] *= rng.uniform(0.9, 1.08)
        boards[top : top + 2] *= 0.7
    return np.ascontiguousarray(boards.transpose(1, 0, 2))


def _window(room: np.ndarray, rng: np.random.Generator, sill: int) -> None:
    left, width = int(rng.integers(30, 380)), int(rng.integers(160, 230))
    view = np.linspace((168, 204, 240), (226, 238, 236), sill, dtype=np.float32)[:, None]
    trees = (
        _noise(rng, (sill, width), 18, 18) * 0.12 + np.linspace(0, 1, sill)[:, None, None] > 0.72
    )
    room[:sill, left : left + width] = np.where(trees, (140, 176, 130), view)
    for right in (left + width // 2, left + width):
        cv2.rectangle(room, (left, -10), (right, sill), (244, 243, 238), 8)
    _shade(room[:, left - 4 : left + width + 5], sill + 5, 12)


def _clutter(room: np.ndarray, rng: np.random.Generator, base: int, tallest: int) -> None:
    """Books, vases and plants that stand on the row `base`."""
    x = int(rng.integers(20, 120))
    while x < WIDTH - 60:
        kind = rng.integers(4)
        if kind == 0:
            _plant(room, rng, x + 30, base, tallest)
        elif kind == 1:
            _vase(room, _pick(rng, THINGS), x + 30, base, int(tallest * rng.uniform(0.5, 0.8)))
        for _ in range(rng.integers(3, 9) if kind > 1 else 0):
            width, top = int(rng.integers(11, 22)), base - int(tallest * rng.uniform(0.65, 1))
            colour = _pick(rng, THINGS) * rng.uniform(0.85, 1.1)
            cv2.rectangle(room, (x, top), (x + width, base), (colour * 0.6).tolist(), -1)
            cv2.rectangle(room, (x + 1, top), (x + width - 2, base - 2), colour.tolist(), -1)
            band = (colour * 0.5 + 110).tolist()
            cv2.rectangle(room, (x + 3, top + 12), (x + width - 4, top + 22), band, -1)
            x += width + 1
        x += int(rng.integers(80, 220))


def _vase(room: np.ndarray, colour: np.ndarray, x: int, base: int, height: int) -> None:
    for step in range(height):
        half = height * (0.2 + 0.09 * np.sin(step / height * 5))
        for start, end, light in ((-1, 1, 0.78), (-0.9, 0.55, 0.92), (-0.65, 0, 1.05)):
            ends = [(round(x + half * side), base - step) for side in (start, end)]
            cv2.line(room, *ends, (colour * light).tolist())


def _plant(room: np.ndarray, rng: np.random.Generator, x: int, base: int, height: int) -> None:
    pot = height // 3
    for angle in rng.uniform(-65, 65, 18):
        length = height * rng.uniform(0.2, 0.34)
        lean = np.radians(angle)
        centre = round(x + length * np.sin(lean)), round(base - pot - length * np.cos(lean))
        green = (np.array((70, 124, 72)) * rng.uniform(0.65, 1.25)).tolist()
        cv2.ellipse(room, centre, (height // 22, round(length)), angle, 0, 360, green, -1)
    shape = np.array([(-0.6, -1), (0.6, -1), (0.42, 0), (-0.42, 0)]) * pot + (x, base)
    cv2.fillConvexPoly(room, shape.astype(np.int32), (184, 112, 82))


def _shade(room: np.ndarray, top: int, depth: int) -> None:
    rows = room[top : top + depth]
    rows *= (1 - 0.28 * np.linspace(1, 0, depth, dtype=np.float32) ** 2)[: len(rows), None, None]


def _grain(rng: np.random.Generator, wood: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return wood * (1 + 0.04 * _noise(rng, shape, 3, 90) + 0.03 * _noise(rng, shape, 14, 240))


def _noise(rng: np.random.Generator, shape: tuple[int, ...], tall: int, wide: int) -> np.ndarray:
    """(H, W, 1) smooth noise, whose blobs are about `tall` by `wide`."""
    coarse = rng.standard_normal((shape[0] // tall + 2, shape[1] // wide + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def _pick(rng: np.random.Generator, colours: list[tuple[int, int, int]]) -> np.ndarray:
    return np.array(colours[rng.integers(len(colours))], np.float32)
