"""Finding the photos that show the same thing, among thousands.

A perceptual hash proposes a few candidates for each photo, and `alike` decides. The hash alone
joins one pair in 10,000 of unrelated rooms, and misses half of a hand-held video's next frames.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image

from gddne.runtime.cache import cached
from gddne.runtime.errors import GddneError
from gddne.runtime.photos.likeness import Thumbnail, alike, oriented, shrunk
from gddne.runtime.photos.photo import Photo

HASH_SIZE = 16  # bits. The 8 x 8 coarsest survive a small shift; the rest tell near copies apart.
MAX_COARSE_BITS = 12  # of the coarse 64. Copies differ in up to 4, and a 5% shift in up to 10.
MAX_FINE_BITS = 96  # of all 256, in which unrelated photos differ by about 128
MAX_MISSES = 4  # near hashes in a row that may prove unlike, before the search gives up
MAX_COLOUR_GAP = 24  # levels of mean colour, by which a camera's next frames may differ
HASHED_SIDE, CROP_MARGIN = 80, 4


def picture_hash(grey: np.ndarray) -> np.ndarray:
    """Five 64-bit words: the coarse bits, and then all of them."""
    from imagehash import phash  # it brings SciPy, which is slow to import

    bits = phash(Image.fromarray(grey), HASH_SIZE).hash
    return np.packbits([*bits[:8, :8].ravel(), *bits.ravel()]).view(np.uint64)


def _crops(grey: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """With their orientations: the middle, each way round, and then shifted each way."""
    small, side = shrunk(grey, HASHED_SIDE), HASHED_SIDE - 2 * CROP_MARGIN
    for orientation in range(8):
        yield (
            orientation,
            oriented(small[CROP_MARGIN:-CROP_MARGIN, CROP_MARGIN:-CROP_MARGIN], orientation),
        )
    for x, y in product((0, CROP_MARGIN, 2 * CROP_MARGIN), repeat=2):
        if (x, y) != (CROP_MARGIN, CROP_MARGIN):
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
            thumbnail = Thumbnail(self.photos[index], side=HASHED_SIDE)
        except GddneError:  # whoever draws on it will name it
            return None
        _, middle = next(_crops(thumbnail.grey))
        return [*picture_hash(middle).tolist(), *map(round, thumbnail.colour)]

    def similar_to(self, index: int, among: np.ndarray, guesses: int) -> Iterator[int]:
        """Those of the boolean `among` that look like one photo. The caller may clear more of it.

        Besides the photos whose hashes are near, it tries the `guesses` that come next.
        """
        if not self.readable[index]:
            return
        untried, beside, misses = among & self.readable, [index - 1, index + 1], 0
        untried[index] = False
        colour_gap = abs(self._colours - self._colours[:, [index]]).max(0)
        ranked, orientations = self._ranked(index, untried, colour_gap, guesses)
        candidates = iter(ranked)
        while beside or misses < max(MAX_MISSES, guesses):
            by_hash = not beside
            if (other := next(candidates, None) if by_hash else beside.pop()) is None:
                return
            if not (0 <= other < len(untried) and untried[other] and among[other]):
                continue
            if not by_hash and colour_gap[other] > 2 * MAX_COLOUR_GAP:
                continue
            untried[other], theirs = False, self._thumbnail(other, 0)
            if any(alike(self._thumbnail(index, n), theirs) for n in {0, int(orientations[other])}):
                # A video's frames lie side by side in the list, and may be far apart by hash.
                beside, misses = [*beside, other - 1, other + 1], 0
                yield other
            else:
                misses += by_hash

    def _ranked(
        self, index: int, among: np.ndarray, colour_gap: np.ndarray, guesses: int
    ) -> tuple[list[int], np.ndarray]:
        """The candidates, likeliest first; and for every photo, which way round this one fits."""
        orientations, crops = zip(*_crops(self._thumbnail(index, 0).grey))
        hashes = np.array([picture_hash(crop) for crop in crops])
        coarse = np.array([np.bitwise_count(self._hashes[0] ^ word) for word in hashes[:, 0]])
        distance = coarse.min(0)
        near = np.flatnonzero((distance <= MAX_COARSE_BITS) & among)
        crop, best_orientations = coarse[:, near].argmin(0), np.zeros(len(among), np.uint8)
        best_orientations[near] = np.take(orientations, crop)
        fine = np.bitwise_count(hashes[crop, 1:] ^ self._hashes[1:, near].T).sum(1)
        ranked = near[np.argsort(fine, kind="stable")][: np.count_nonzero(fine <= MAX_FINE_BITS)]
        if guesses:
            rest = np.setdiff1d(np.flatnonzero(among), ranked, assume_unique=True)
            unlikely = distance + 64 * (
                (colour_gap > MAX_COLOUR_GAP) & (distance > MAX_COARSE_BITS)
            )
            ranked = np.append(ranked, rest[np.argsort(unlikely[rest], kind="stable")[:guesses]])
        return ranked.tolist(), best_orientations
