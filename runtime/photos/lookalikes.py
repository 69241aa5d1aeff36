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

HASH_SIZE = 16  # bits a side. The coarsest 8 x 8 survive a shift; the rest tell near copies apart.
MAX_COARSE_BITS = 12  # of those 64. Copies differ in up to 4, and a 5% shift in up to 10.
MAX_FINE_BITS = 96  # of all 256, in which unrelated photos differ by about 128
MAX_MISSES = 4  # near hashes in a row that may prove unlike, before the search gives up
MAX_COLOUR_GAP = 24  # levels of mean colour, by which a camera's next frames may differ
HASHED_SIDE, CROP_MARGIN = 80, 4  # a photo is shrunk to this square, and crops of it are hashed


def picture_hash(grey: np.ndarray) -> np.ndarray:
    """Five 64-bit words: the coarse bits, and then all of them."""
    from imagehash import phash  # it brings SciPy, which is slow to import

    bits = phash(Image.fromarray(grey), HASH_SIZE).hash
    return np.packbits([*bits[:8, :8].ravel(), *bits.ravel()]).view(np.uint64)


def _crops(grey: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """(orientation, crop): the middle in all eight orientations, and then shifted each way."""
    small, side = shrunk(grey, HASHED_SIDE), HASHED_SIDE - 2 * CROP_MARGIN
    for orientation in range(8):
        yield orientation, oriented(small[CROP_MARGIN:, CROP_MARGIN:][:side, :side], orientation)
    for x, y in product((0, CROP_MARGIN, 2 * CROP_MARGIN), repeat=2):
        if (x, y) != (CROP_MARGIN, CROP_MARGIN):
            yield 0, small[y : y + side, x : x + side]


def _signature(photo: Photo) -> list[int] | None:
    """The five words of its hash, and then its mean colour."""
    try:
        thumbnail = Thumbnail(photo, side=HASHED_SIDE)
    except GddneError:  # it is reported when a scene uses it
        return None
    _, middle = next(_crops(thumbnail.grey))
    return [*picture_hash(middle).tolist(), *map(round, thumbnail.colour)]


class Lookalikes:
    """An index of photos, which are known by their places in the list."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self.photos = photos
        self._thumbnail = lru_cache(512)(lambda index, way: Thumbnail(photos[index], way))
        signatures = cached(_signature, photos, [photo.digest for photo in photos], "likeness")
        self.readable = np.array([each is not None for each in signatures])
        table = np.array([each or [0] * 8 for each in signatures], np.uint64).T.copy()
        self._hashes, self._colours = table[:5], table[5:].astype(np.int16)

    def similar_to(self, index: int, among: np.ndarray, guesses: int) -> Iterator[int]:
        """The look-alikes of one photo where `among` is True. The caller may clear it meanwhile.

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
        crop, fitting = coarse[:, near].argmin(0), np.zeros(len(among), np.uint8)
        fitting[near] = np.take(orientations, crop)
        fine = np.bitwise_count(hashes[crop, 1:] ^ self._hashes[1:, near].T).sum(1)
        ranked = near[np.argsort(fine, kind="stable")][: np.count_nonzero(fine <= MAX_FINE_BITS)]
        if guesses:
            rest = np.setdiff1d(np.flatnonzero(among), ranked, assume_unique=True)
            unlikely = (colour_gap > MAX_COLOUR_GAP) & (distance > MAX_COARSE_BITS)
            order = np.argsort((distance + 64 * unlikely)[rest], kind="stable")  # those come last
            ranked = np.append(ranked, rest[order[:guesses]])
        return ranked.tolist(), fitting
