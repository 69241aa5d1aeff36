"""The layout that puts sprites at random places."""

from gddne.runtime.scenes.background_objects import BackgroundObject
from gddne.runtime.scenes.layouts.layout import Layout
from gddne.runtime.scenes.layouts.occupancy import TRIES, Occupancy
from gddne.runtime.scenes.placement import Placement
from gddne.runtime.scenes.warp import WarpedSprite


class Scatter(Layout):
    def place(self, sprites: list[WarpedSprite], behind: list[BackgroundObject]) -> list[Placement]:
        scene = Occupancy(behind, self.style)
        for warped in sprites:
            bounds = warped.solid.bounds
            scene.place(warped, (self._position(*bounds) for _ in range(TRIES)))
        return scene.placements

    def _position(self, left: int, top: int, right: int, bottom: int) -> tuple[int, int]:
        style, rng = self.style, self.rng
        if self.spots is not None:
            x, y = self.spots[rng.randrange(len(self.spots))].tolist()
            return x - (left + right) // 2, y - bottom + 1

        def along(start: int, end: int, side: int) -> int:
            spare = int(style.truncation * (end - start))
            return round(-start - spare + rng.random() * (side - (end - start) + 2 * spare))

        return along(left, right, style.size[0]), along(top, bottom, style.size[1])
