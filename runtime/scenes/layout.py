"""Placing things from front to back, so that what shows of each is final once it is placed."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap, overlap
from gddne.runtime.scenes.style import Style
from gddne.runtime.scenes.warp import WarpedSprite

TRIES = 24
LEAST_PIXELS = 4


@dataclass(slots=True)
class Protected:
    """An object in the background photo, which pasted things may hide only so far."""

    showing: Bitmap  # its pixels that nothing hides yet
    spare: float  # how many more of them may be hidden


class Layout:
    def __init__(self, style: Style, spots: np.ndarray | None, protected: list[Protected]) -> None:
        self.style, self.spots, self.protected = style, spots, protected
        self.taken = np.zeros(style.size[::-1], np.uint8)
        self.placed: list[WarpedSprite] = []
        self.labels: list[Label] = []

    def place(self, warped: WarpedSprite, rng: random.Random) -> None:
        """Behind all the others, within the style's bounds; or, after TRIES places, nowhere."""
        style, mask = self.style, cv2.threshold(warped.alpha, 127, 1, cv2.THRESH_BINARY)[1]
        area, bounds = cv2.countNonZero(mask), Bitmap(mask, 0, 0).bounds
        if area < LEAST_PIXELS:
            return
        for _ in range(TRIES):
            warped.x, warped.y = self._position(bounds, rng)
            there, own = overlap(warped.x, warped.y, mask.shape, self.taken.shape)
            inside = mask[own]
            framed = area if inside.shape == mask.shape else cv2.countNonZero(inside)
            if framed < (1 - style.truncation) * area:
                continue
            shown = cv2.subtract(inside, self.taken[there])
            pixels, corner = cv2.countNonZero(shown), (there[1].start, there[0].start)
            if pixels < max(LEAST_PIXELS, (1 - style.occlusion) * framed):
                continue
            if self.protected and not self._cover(Bitmap(shown, *corner)):
                continue
            cv2.bitwise_or(self.taken[there], inside, self.taken[there])
            self.placed.append(warped)
            if warped.instance.category is not None:
                visible = Bitmap(shown, *corner).trimmed()
                label = Label(
                    warped.instance.category,
                    (Bitmap(inside, *corner) if style.boxes == "whole" else visible).bounds,
                    visible,
                    warped.pose,
                    visible=round(pixels / area, 3),
                    transform=warped.instance.paper_t,
                    truncated=framed < area,
                    mirrored=warped.mirrored,
                )
                self.labels.append(label)
            return

    def _cover(self, new: Bitmap) -> bool:
        """Hide these pixels of the protected objects, unless that is too much for one of them."""
        hits = []
        for each in self.protected:
            showing = each.showing
            x, y = new.x - showing.x, new.y - showing.y
            there, own = overlap(x, y, new.pixels.shape, showing.pixels.shape)
            if (under := showing.pixels[there]).size:
                hidden = under & new.pixels[own]
                if (count := np.count_nonzero(hidden)) > each.spare:
                    return False
                hits.append((each, under, hidden, count))
        for each, under, hidden, count in hits:
            under -= hidden
            each.spare -= int(count)
        return True

    def _position(self, bounds: tuple[int, int, int, int], rng: random.Random) -> tuple[int, int]:
        left, top, right, bottom = bounds
        if self.spots is not None:
            x, y = self.spots[rng.randrange(len(self.spots))].tolist()
            return x - (left + right) // 2, y - bottom + 1

        def along(start: int, end: int, side: int) -> int:
            spare = int(self.style.truncation * (end - start))
            return round(-start - spare + rng.random() * (side - (end - start) + 2 * spare))

        return along(left, right, self.style.size[0]), along(top, bottom, self.style.size[1])
