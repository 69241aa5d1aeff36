"""What one could show of an unseen pose with no network: a key view, or a cross-fade of some."""

import numpy as np

from gddne.repro.capture.views import Views
from gddne.runtime.images import premultiply, resized
from gddne.runtime.model.poses import azimuth_apart, rings_of


def on_black(straight: np.ndarray) -> np.ndarray:
    return premultiply(straight).astype(np.float32) / 255


def real_view(views: Views, index: int, side: int | None) -> np.ndarray:
    if side is None:
        return on_black(views.rgba[index])
    return resized(views.full_size[index].on_black(), (side, side)) / np.float32(255)


class Baselines:
    """Both give float premultiplied RGBA. With a `side`, it is from the full-size views."""

    def __init__(self, keys: Views, side: int | None = None) -> None:
        self.keys, self.rings, self.side = keys, rings_of(keys.poses), side

    def nearest(self, azimuth: float, elevation: float) -> np.ndarray:
        apart = np.hypot(azimuth_apart(self.keys.azimuth, azimuth), self.keys.elevation - elevation)
        return real_view(self.keys, int(apart.argmin()), self.side)

    def cross_fade(self, azimuth: float, elevation: float) -> np.ndarray:
        """Linear in azimuth on the rings above and below, then linear between the two."""
        faded = np.zeros((self.side, self.side, 4) if self.side else self.keys.rgba.shape[1:], "f")
        for ring, tent in zip(self.rings.values(), np.eye(len(self.rings))):
            if ring_share := np.interp(elevation, list(self.rings), tent):
                turn = self.keys.azimuth[ring]
                after = np.searchsorted(turn, azimuth) % len(ring)
                gap = (turn[after] - turn[after - 1]) % 360 or 360
                share = 1 - (turn[after] - azimuth) % 360 / gap
                for index, part in ((after - 1, 1 - share), (after, share)):
                    faded += float(ring_share * part) * real_view(self.keys, ring[index], self.side)
        return faded
