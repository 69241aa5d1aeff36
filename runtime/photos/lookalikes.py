"""Finding the photos that show the same thing, among thousands.

A perceptual hash proposes a few candidates for each photo, and `alike` decides. The hash alone
joins one pair in 10,000 of unrelated rooms, and misses half of a hand-held video's next frames.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import cv2
import numpy as np
from PIL import Image

from gddne.runtime.cache import cached
from gddne.runtime.errors import GddneError
from gddne.runtime.photos.likeness import Thumbnail, alike, turned
from gddne.runtime.photos.photo import Photo

HASH_SIDE = 16  # bits. The 8 x 8 coarsest survive a small shift; the rest tell near copies apart.
NEAR_BITS = 12  # of the coarse 64. Copies differ in up to 4, and a 5% shift in up to 10.
NEAR_COLOUR = 24  # levels of mean colour, by which a camera's next frames may differ
SMALL, MARGIN = 80, 4


def picture_hash(grey: np.ndarray) -> np.ndarray:
    """Five 64-bit words: the coarse bits, and then all of them."""
    from imagehash import phash  # it brings SciPy, which is slow to import

    bits = phash(Image.fromarray(grey), HASH_SIDE).hash
    return np.packbits([*bits[:8, :8].ravel(), *bits.ravel()]).view(np.uint64)


def _crops(grey: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """With their orientations: the middle, each way round, and then shifted each way."""
    small, side = cv2.resize(grey, (SMALL, SMALL), interpolation=cv2.INTER_AREA), SMALL - 2 * MARGIN
    for orientation in range(8):
        yield orientation, turned(small[MARGIN:-MARGIN, MARGIN:-MARGIN], orientation)
    for x, y in product((0, MARGIN, 2 * MARGIN), repeat=2):
        if (x, y) != (MARGIN, MARGIN):
            yield 0, small[y : y + side, x : x + side]


class Lookalikes:
    """An index of photos, which are known by their places in the list."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self.photos, self._thumbnail = photos, lru_cache(512)(self._read)
        facts = cached([photo.digest for photo in photos], self._signature, "likeness")
        self.readable = np.array([fact is not None for fact in facts])
        self._hashes = np.array([fact[:5] if fact else [0] * 5 for fact in facts], np.uint64)
        self._colours = np.array([fact[5:] if fact else [0] * 3 for fact in facts], np.int16)

    def _read(self, index: int, orientation: int) -> Thumbnail:
        return Thumbnail(self.photos[index], orientation)

    def _signature(self, index: int) -> list[int] | None:
        try:
            thumbnail = self._thumbnail(index, 0)
        except GddneError:  # whoever draws on it will name it
            return None
        _, middle = next(_crops(thumbnail.grey))
        return [*picture_hash(middle).tolist(), *map(round, thumbnail.colour)]

    def to(self, index: int, among: np.ndarray, tries: int) -> Iterator[int]:
        """Those of the boolean `among` that look like one photo, until `tries` in a row do not.

        The caller may clear more of `among` as they come.
        """
        if not self.readable[index]:
            return
        orientations, crops = zip(*_crops(self._thumbnail(index, 0).grey))
        hashes = np.array([picture_hash(crop) for crop in crops])
        coarse = np.bitwise_count(hashes[:, :1] ^ self._hashes[:, 0])
        near = coarse.min(0) <= NEAR_BITS
        same_colour = abs(self._colours - self._colours[index]).max(1) <= NEAR_COLOUR
        untried = (near | same_colour) & among & self.readable
        untried[index] = False
        found = np.flatnonzero(untried)
        best = coarse[:, found].argmin(0)
        fine = np.bitwise_count(hashes[best, 1:] ^ self._hashes[found, 1:]).sum(1)
        order = np.argsort(fine + 4 * coarse[best, found].astype(int), kind="stable")
        ranked, misses = iter(zip(found[order].tolist(), best[order].tolist())), 0
        # A video's frames lie side by side in the list, and may be far apart by their hashes.
        beside = [index - 1, index + 1]
        while beside or misses < tries:
            other, crop = (beside.pop(), -1) if beside else next(ranked, (-1, None))
            if crop is None:
                return
            if not (0 <= other < len(untried) and untried[other] and among[other]):
                continue
            untried[other] = False
            turns = {0, orientations[coarse[:, other].argmin()] if near[other] else 0}
            if any(alike(self._thumbnail(index, n), self._thumbnail(other, 0)) for n in turns):
                beside += other - 1, other + 1
                misses = 0
                yield other
            else:
                misses += crop >= 0
