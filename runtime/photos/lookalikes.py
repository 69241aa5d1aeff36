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
        self._hashes = np.array(
            [fact[:5] if fact else [0] * 5 for fact in facts], np.uint64
        ).T.copy()
        self._colours = np.array(
            [fact[5:] if fact else [0] * 3 for fact in facts], np.int16
        ).T.copy()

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
        untried, beside, misses = among & self.readable, [index - 1, index + 1], 0
        untried[index] = False
        ranked, orientations = self._ranked(index, np.flatnonzero(untried))
        candidates = iter(ranked)
        # A video's frames lie side by side in the list, and may be far apart by their hashes.
        while beside or misses < tries:
            by_hash = not beside
            if (other := next(candidates, None) if by_hash else beside.pop()) is None:
                return
            if not (0 <= other < len(untried) and untried[other] and among[other]):
                continue
            untried[other], theirs = False, self._thumbnail(int(other), 0)
            if any(alike(self._thumbnail(index, n), theirs) for n in {0, int(orientations[other])}):
                beside, misses = [*beside, other - 1, other + 1], 0
                yield int(other)
            else:
                misses += by_hash

    def _ranked(self, index: int, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The others, likeliest first; and for every photo, which way round this one fits it."""
        orientations, crops = zip(*_crops(self._thumbnail(index, 0).grey))
        hashes = np.array([picture_hash(crop) for crop in crops])
        # The crop's number rides in the low bits, so that one pass finds the best and its distance.
        coarse = np.bitwise_count(hashes[:, :1] ^ self._hashes[0]).astype(np.uint16) << 8
        distance, crop = np.divmod(
            (coarse + np.arange(len(crops), dtype="u2")[:, None]).min(0), 256
        )
        near = distance <= NEAR_BITS
        same_colour = (abs(self._colours - self._colours[:, [index]]) <= NEAR_COLOUR).all(0)
        score = 4 * distance + 400 * (~near & ~same_colour) + 256
        close = np.flatnonzero(near)
        fine = np.bitwise_count(hashes[crop[close], 1:] ^ self._hashes[1:, close].T).sum(1)
        score[close] += fine.astype(int) - 256
        order = np.argsort(score[others].astype(np.int16), kind="stable")
        return others[order], np.take(orientations, crop) * near
