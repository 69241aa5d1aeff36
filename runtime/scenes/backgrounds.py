"""Backgrounds: shared out among the chunks, and decoded once."""

import math
import random
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from cachetools import LRUCache

from gddne.runtime.errors import GddneError
from gddne.runtime.images import no_photos_in, read_image
from gddne.runtime.labels.masks import Box
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.stand_masks import read_stand_mask

SCENES_PER_PHOTO = 5  # in a chunk; decoding a photo costs about as much as composing a plain scene
CROP_ROOM = 1.25  # how much larger than a scene a photo is kept, for crops to differ
MAX_PANORAMA = 3  # scenes' widths or heights kept of a panorama
SPOTS = 4000  # sampled from a stand mask
SPOT_JITTER = 0.1, 0.9  # where in its pixel of the mask a spot lies
LEAST_DECODED = 0.75  # of the size that is kept: a JPEG decodes faster at a fraction of its size
ALIASING_ZOOM = 0.6  # below this, shrinking a photo needs the slower area filter
CACHE_BYTES = 200 << 20


@dataclass(frozen=True)
class PhotoPool:
    """Photos in a seeded order, and the one that stands in for any that cannot be read."""

    photos: tuple[Photo, ...]
    substitute: Photo

    def for_chunk(self, chunk: int, scenes: float) -> PhotoPool:
        """The next few photos. Chunk after chunk, every photo gets its turn."""
        size = min(len(self.photos), max(1, round(scenes / SCENES_PER_PHOTO)))
        indices = range(chunk * size, (chunk + 1) * size)
        photos = tuple(self.photos[index % len(self.photos)] for index in indices)
        return PhotoPool(photos, self.substitute)


def make_pool(photos: list[Photo], folder: Path, seed: int) -> PhotoPool:
    order = sorted(photos, key=lambda photo: photo.digest)  # so that names do not matter
    random.Random(seed).shuffle(order)
    for photo in order:
        with suppress(GddneError):
            read_image(photo.path, least_side=64)
            return PhotoPool(tuple(order), photo)
    raise no_photos_in(folder, "Name a folder of photos.")


@dataclass(frozen=True)
class DecodedPhoto:
    """A photo's pixels, scaled to cover a scene, or a scene-sized crop of them."""

    photo: Photo
    image: np.ndarray
    photo_xywh: Box  # x, y, width, height of the whole photo in `image`
    spots: np.ndarray | None  # (N, 2) x and y where objects may stand


def decode(photo: Photo, size_wh: tuple[int, int]) -> DecodedPhoto:
    """Scale a photo to cover a scene. Of a panorama, keep the middle or the part to stand on."""
    image = read_image(photo.path, least_side=round(max(size_wh) * LEAST_DECODED * CROP_ROOM))
    stored = np.array(image.shape[1::-1])
    cover = max(size_wh / stored)
    whole = np.maximum(np.round(stored * max(cover, min(1, cover * CROP_ROOM))), size_wh)
    kept = np.minimum(whole, np.multiply(size_wh, MAX_PANORAMA))
    shares = _places_to_stand(photo.stand_mask, whole) if photo.stand_mask else None
    centre = 0.5 if shares is None else np.sort(shares, 0)[len(shares) // 2]
    span = np.ceil(kept / whole * stored).astype(int)
    start = (centre * stored - span / 2).clip(0, stored - span).astype(int)
    part = image[start[1] : start[1] + span[1], start[0] : start[0] + span[0]]
    quality = cv2.INTER_AREA if cover * CROP_ROOM < ALIASING_ZOOM else cv2.INTER_LINEAR
    image = cv2.resize(part, kept.astype(int).tolist(), interpolation=quality)
    zoom, spots = kept / span, None
    if shares is not None:
        spots = _inside(np.floor((shares * stored - start) * zoom).astype(int), kept)
    (x, y), (width, height) = (-start * zoom).tolist(), (stored * zoom).tolist()
    return DecodedPhoto(photo, image, (x, y, width, height), spots)


def _inside(spots: np.ndarray, size_wh: np.ndarray | tuple[int, int]) -> np.ndarray:
    return spots[((spots >= 0) & (spots < size_wh)).all(1)]


def _places_to_stand(stand_mask: Path, size_wh: np.ndarray) -> np.ndarray:
    """(N, 2) x and y, as shares of the photo's sides."""
    white = read_stand_mask(stand_mask).astype(np.float32)
    size = np.minimum(size_wh, white.shape[::-1]).astype(int)
    white = cv2.resize(white, size.tolist(), interpolation=cv2.INTER_AREA)
    places = np.argwhere(white > white.max() / 2)[:, ::-1]
    picks = np.random.default_rng(0).integers(len(places), size=SPOTS)
    return (places[picks] + np.random.default_rng(1).uniform(*SPOT_JITTER, (SPOTS, 2))) / size


class BackgroundCache:
    """Decoded photos, the most recently used kept. `faults` names those that could not be read."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self.size_wh, self.faults = size_wh, set[str]()
        # A photo that is larger than the whole cache is kept alone.
        self._kept: LRUCache[Path, DecodedPhoto] = LRUCache(
            CACHE_BYTES, lambda decoded: min(decoded.image.nbytes, CACHE_BYTES)
        )

    def pick(self, pool: PhotoPool, rng: random.Random, position: float) -> DecodedPhoto:
        """A random photo near `position`, which runs from 0 to 1 through the chunk and the pool.

        Only so many are near that they fill half the cache, so each is decoded about once.
        """
        count = len(pool.photos)
        fitting = CACHE_BYTES / 2 / (3 * CROP_ROOM**2 * math.prod(self.size_wh))
        photo = pool.photos[int(position * count + rng.random() * min(fitting, count)) % count]
        if photo.path not in self._kept:
            try:
                decoded = decode(photo, self.size_wh)
            except GddneError as error:
                self.faults.add(f"{error.subject}: {error.cause}. Another photo takes its place.")
                decoded = decode(pool.substitute, self.size_wh)
            self._kept[photo.path] = decoded
        return self._kept[photo.path]

    def crop(self, decoded: DecodedPhoto, rng: random.Random) -> DecodedPhoto:
        """With a stand mask, the window has a spot in its lower half, so that sprites fit above."""
        (width, height), image, spots = self.size_wh, decoded.image, decoded.spots
        right, bottom = image.shape[1] - width, image.shape[0] - height
        if spots is None:
            x, y = rng.randint(0, right), rng.randint(0, bottom)
        else:
            x, y = spots[rng.randrange(len(spots))].tolist()
            x = rng.randint(max(0, x - width + 1), min(x, right))
            y = min(max(0, y - rng.randrange(height // 2, height)), bottom)
            spots = _inside(spots - (x, y), self.size_wh)
        left, top, wide, tall = decoded.photo_xywh
        window = image[y : y + height, x : x + width]
        return DecodedPhoto(decoded.photo, window, (left - x, top - y, wide, tall), spots)
