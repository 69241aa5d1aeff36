"""The print on the demo's products. Both brands are invented."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
ORANGE, CREAM, BROWN, GOLD = (236, 118, 28), (253, 240, 205), (84, 38, 18), (250, 196, 52)
NAVY, RED, WHITE, LEAF = (22, 58, 128), (212, 38, 36), (250, 248, 240), (52, 138, 62)
OVERSAMPLE = 2


class Panel:
    """A printed rectangle, drawn in its own pixels and smoothed when it is done."""

    def __init__(self, width: int, height: int, colour: Colour) -> None:
        self.image = Image.new("RGB", (width * OVERSAMPLE, height * OVERSAMPLE), colour)
        self.draw = ImageDraw.Draw(self.image)

    def bar(self, box: tuple[float, ...], colour: Colour, radius: int = 0) -> None:
        self.draw.rounded_rectangle([v * OVERSAMPLE for v in box], radius * OVERSAMPLE, colour)

    def oval(self, x: float, y: float, rx: float, ry: float, colour: Colour) -> None:
        self.draw.ellipse([v * OVERSAMPLE for v in (x - rx, y - ry, x + rx, y + ry)], colour)

    def bowl(self, x: float, y: float, rx: float, ry: float, colour: Colour) -> None:
        self.draw.chord([v * OVERSAMPLE for v in (x - rx, y - ry, x + rx, y + ry)], 0, 180, colour)

    def text(self, x: float, y: float, words: str, size: int, colour: Colour) -> None:
        font = ImageFont.load_default(size * OVERSAMPLE)
        at, bold = (x * OVERSAMPLE, y * OVERSAMPLE), size * OVERSAMPLE // 28
        self.draw.text(at, words, colour, font, "mm", stroke_width=bold, stroke_fill=colour)

    def barcode(self, x: int, y: int, width: int, height: int) -> None:
        self.bar((x, y, x + width, y + height), WHITE)
        for left in range(x + 6, x + width - 7, 5):
            self.bar((left, y + 5, left + 1 + left * left % 7 * 0.4, y + height - 5), (20, 20, 20))

    def facts(self, x: int, y: int, width: int, rows: list[str], ink: Colour) -> None:
        self.bar((x, y, x + width, y + 34 + 22 * len(rows)), CREAM, 6)
        self.text(x + width / 2, y + 16, "Per 100 g", 16, ink)
        for index, row in enumerate(rows):
            top = y + 30 + 22 * index
            self.bar((x + 6, top, x + width - 6, top + 1), ink)
            self.text(x + width / 2, top + 12, row, 14, ink)

    def done(self) -> np.ndarray:
        return np.asarray(self.image.reduce(OVERSAMPLE))


@cache
def cereal_panels() -> tuple[np.ndarray, ...]:
    """Front, right, back, left and top."""
    front, back = Panel(280, 380, ORANGE), Panel(280, 380, GOLD)
    right, left, top = Panel(120, 380, ORANGE), Panel(120, 380, BROWN), Panel(280, 120, ORANGE)
    front.oval(140, 262, 122, 104, GOLD)
    front.bar((0, 0, 280, 44), BROWN)
    front.text(140, 22, "MORNMILL", 26, CREAM)
    front.text(140, 86, "Honey", 66, CREAM)
    front.text(140, 146, "HOOPS", 62, BROWN)
    front.oval(140, 258, 100, 26, CREAM)
    rng = np.random.default_rng(3)
    for x, y in sorted(rng.uniform(-1, 1, (34, 2)).tolist(), key=lambda xy: xy[1]):
        at = 140 + 78 * x, 246 + (20 - 12 * x * x) * y
        for radius, colour in ((14, (168, 98, 30)), (12, (226, 160, 66)), (4, BROWN)):
            front.oval(*at, radius, radius * 0.85, colour)
    front.bowl(140, 264, 102, 76, NAVY)
    front.bar((0, 350, 280, 380), BROWN)
    front.text(140, 365, "whole grain   375 g", 18, CREAM)

    back.bar((0, 0, 280, 70), ORANGE)
    back.text(140, 36, "Honey Hoops", 40, CREAM)
    back.text(140, 104, "Start bright!", 34, BROWN)
    for index, (words, colour) in enumerate((("Oats", RED), ("Honey", ORANGE), ("Milk", NAVY))):
        back.oval(56, 168 + 66 * index, 27, 27, colour)
        back.text(56, 168 + 66 * index, str(index + 1), 32, CREAM)
        back.text(170, 168 + 66 * index, words, 36, BROWN)
    back.bar((0, 350, 280, 380), BROWN)

    right.bar((0, 0, 120, 44), BROWN)
    right.text(60, 22, "MORNMILL", 18, CREAM)
    right.facts(
        8, 70, 104, ["Energy 380", "Fat 4 g", "Fibre 8 g", "Protein 9 g", "Salt 1 g"], BROWN
    )
    right.barcode(12, 270, 96, 62)
    right.bar((0, 350, 120, 380), BROWN)
    for index, letter in enumerate("HOOPS"):
        left.text(60, 60 + 65 * index, letter, 64, GOLD)
    top.bar((0, 58, 280, 60), (190, 90, 20))
    top.text(140, 88, "Honey Hoops", 38, CREAM)
    top.text(140, 30, "open here", 20, BROWN)
    return tuple(panel.done() for panel in (front, right, back, left, top))


@cache
def soup_wrapper() -> np.ndarray:
    """All the way round, with the front in the middle."""
    label = Panel(760, 300, NAVY)
    label.bar((0, 128, 760, 262), RED)
    label.bar((0, 122, 760, 130), GOLD)
    label.bar((0, 260, 760, 266), GOLD)
    label.text(380, 36, "Vellamo", 38, GOLD)
    label.text(380, 88, "TOMATO", 44, WHITE)
    label.oval(380, 196, 74, 58, CREAM)
    for x, y, radius in ((356, 200, 34), (404, 206, 29)):
        label.oval(x, y, radius, radius * 0.9, (170, 24, 24))
        label.oval(x - 2, y - 2, radius - 3, radius * 0.9 - 3, (232, 56, 40))
        label.oval(x - 13, y - 9, 6, 4, (252, 170, 150))
        label.oval(x, y - radius * 0.8, 16, 5, LEAF)
        label.oval(x, y - radius * 0.9, 4, 9, LEAF)
    label.text(380, 283, "SOUP  400 g", 22, WHITE)
    label.facts(96, 60, 120, ["Energy 52", "Fat 2 g", "Sugar 5 g", "Fibre 1 g", "Salt 0.6 g"], NAVY)
    label.text(610, 46, "Heat, stir", 28, WHITE)
    label.text(610, 84, "and serve", 28, WHITE)
    label.barcode(556, 158, 108, 74)
    label.oval(718, 196, 26, 26, GOLD)
    label.text(718, 196, "2", 32, NAVY)
    metal = (188, 192, 198)
    label.bar((0, 0, 760, 7), metal)
    label.bar((0, 295, 760, 300), metal)
    return label.done()


@cache
def can_lid() -> np.ndarray:
    lid = Panel(240, 240, (200, 204, 210))
    for radius, grey in ((113, 110), (108, 176), (90, 140), (86, 190), (68, 146), (64, 182)):
        lid.oval(120, 120, radius, radius, (grey, grey + 3, grey + 9))
    for rx, ry, grey in ((27, 40, 104), (24, 37, 208), (15, 19, 128)):
        lid.oval(120, 166, rx, ry, (grey, grey + 3, grey + 9))
    return lid.done()
