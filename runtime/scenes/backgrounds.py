"""Backgrounds: split between training and validation, dealt out to chunks, decoded once."""

import math
import random
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image
from gddne.runtime.photos.find import Photo

SCENES_A_PHOTO = 5  # in a chunk; decoding a photo costs about as much as composing a plain scene
HEADROOM = 1.25  # how much larger than a scene a photo is kept, for crops to differ
LONGEST = 3  # scenes' widths or heights kept of a panorama
CACHE_BYTES = 200 << 20


@dataclass(frozen=True)
class Deck:
    """Photos in a seeded order, and the one that stands in for any that cannot be read."""

    photos: tuple[Photo, ...]
    substitute: Photo

    def hand(self, chunk: int, scenes: float) -> "Deck":
        """The next few photos. Chunk after chunk, every photo gets its turn."""
        size = min(len(self.photos), max(1, round(scenes / SCENES_A_PHOTO)))
        turns = range(chunk * size, (chunk + 1) * size)
        return Deck(tuple(self.photos[turn % len(self.photos)] for turn in turns), self.substitute)


def by_content(photos: list[Photo]) -> dict[str, Photo]:
    """Copies of one file count once, so that they cannot fall in both splits."""
    unique: dict[str, Photo] = {}
    for photo, key in zip(photos, file_digests([photo.path for photo in photos])):
        if key not in unique or (photo.marks and not unique[key].marks):
            unique[key] = photo
    return unique


def make_decks(photos: list[Photo], folder: Path, val: float, seed: int) -> list[Deck]:
    """One deck, or with `val` and two readable photos, a second that shares none with it."""
    order = list(photos)
    random.Random(seed).shuffle(order)
    readable: list[Photo] = []
    for photo in order:
        try:
            read_image(photo.path, least_side=64)
        except GddneError:
            continue
        readable.append(photo)
        if len(readable) == 1 + (val > 0):
            break
    if not readable:
        raise GddneError(folder, "it holds no readable image", "Name a folder of photos.")
    rest = [photo for photo in order if photo not in readable]
    held = min(len(rest), max(0, round(val * len(order)) - 1)) if len(readable) > 1 else 0
    return [
        Deck((first, *more), first) for first, more in zip(readable, (rest[held:], rest[:held]))
    ]


@dataclass(frozen=True)
class Backdrop:
    """A decoded photo that covers the scene."""

    photo: Photo
    image: np.ndarray
    place: tuple[float, float, float, float]  # x, y, width, height of the whole photo in `image`
    spots: np.ndarray | None  # (N, 2) x and y where objects may stand


def decode(photo: Photo, size_wh: tuple[int, int]) -> Backdrop:
    image = read_image(photo.path, least_side=round(max(size_wh) * 0.75 * HEADROOM))
    stored = np.array(image.shape[1::-1])
    cover = max(size_wh / stored)
    whole = np.maximum(np.round(stored * max(cover, min(1, cover * HEADROOM))), size_wh)
    kept = np.minimum(whole, np.multiply(size_wh, LONGEST))
    cut = ((1 - kept / whole) / 2 * stored).astype(int)

    def fitted(pixels: np.ndarray) -> np.ndarray:
        pixels = pixels[cut[1] : stored[1] - cut[1], cut[0] : stored[0] - cut[0]]
        quality = cv2.INTER_AREA if cover * HEADROOM < 0.6 else cv2.INTER_LINEAR
        return cv2.resize(pixels, kept.astype(int).tolist(), interpolation=quality)

    spots = None
    if photo.stand_mask:
        mask = cv2.resize(read_image(photo.stand_mask)[..., 0], stored.tolist())
        spots = np.argwhere(fitted(mask) > 127)[:, ::-1]
        spots = spots[:: len(spots) // 4000 + 1]
    zoom = kept / (stored - 2 * cut)
    (x, y), (width, height) = (-cut * zoom).tolist(), (stored * zoom).tolist()
    return Backdrop(photo, fitted(image), (x, y, width, height), spots)


class Backdrops:
    """Decoded photos, the most recently used kept. `faults` names those that could not be read."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self.size_wh, self.faults = size_wh, set[str]()
        self._kept: OrderedDict[Path, Backdrop] = OrderedDict()
        self._bytes = 0

    def pick(self, deck: Deck, rng: random.Random, progress: float) -> Backdrop:
        """From a window that slides over the deck as the chunk progresses, and fits the cache."""
        fitting = CACHE_BYTES / 2 / (3 * HEADROOM**2 * math.prod(self.size_wh))
        turn = int(progress * len(deck.photos) + rng.random() * min(fitting, len(deck.photos)))
        photo = deck.photos[turn % len(deck.photos)]
        if photo.path not in self._kept:
            try:
                backdrop = decode(photo, self.size_wh)
            except GddneError as error:
                self.faults.add(f"{error.subject}: {error.cause}. Another photo takes its place.")
                backdrop = decode(deck.substitute, self.size_wh)
            self._kept[photo.path] = backdrop
            self._bytes += backdrop.image.nbytes
            while self._bytes > CACHE_BYTES and len(self._kept) > 1:
                self._bytes -= self._kept.popitem(last=False)[1].image.nbytes
        self._kept.move_to_end(photo.path)
        return self._kept[photo.path]

    def pick_bare(
        self, deck: Deck, rng: random.Random, progress: float, otherwise: Backdrop
    ) -> np.ndarray:
        """The pixels of a photo that shows no product."""
        backdrop = self.pick(deck, rng, progress)
        return (otherwise if backdrop.photo.marks else backdrop).image

    def crop(self, backdrop: Backdrop, rng: random.Random) -> tuple[np.ndarray, int, int]:
        """A view of a scene-sized window, with its x and y."""
        (width, height), image = self.size_wh, backdrop.image
        x, y = rng.randint(0, image.shape[1] - width), rng.randint(0, image.shape[0] - height)
        return image[y : y + height, x : x + width], x, y
