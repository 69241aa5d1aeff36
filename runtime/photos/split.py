"""Keeping what validation shows out of training."""

from collections.abc import Callable
from operator import call

import numpy as np

from gddne.runtime.cache import cached
from gddne.runtime.console import progress
from gddne.runtime.files import digest
from gddne.runtime.parallel import threaded
from gddne.runtime.photos.lookalikes import Lookalikes
from gddne.runtime.photos.photo import Photo

COMPARISONS = 1000  # about a second's work, which is spent on photos whose hashes are not near
MAX_OVERSHOOT = 1.5  # times the validation photos wanted, up to which a whole group is taken


def _cached_search(search: Callable[[], list[int]], *inputs: list[Photo] | float) -> set[int]:
    parts = (
        digest(*(photo.labelled_digest for photo in each)) if isinstance(each, list) else str(each)
        for each in inputs
    )
    return set(cached(call, [search], [digest(*parts)], "splits")[0])


def without_lookalikes(photos: list[Photo], of: list[Photo]) -> list[Photo]:
    """Those of `photos` that are neither a copy nor a look-alike of one of the others."""
    copies = {photo.digest for photo in of}
    photos = [photo for photo in photos if photo.digest not in copies]

    def search() -> list[int]:
        index, ours = Lookalikes(photos + of), np.arange(len(photos) + len(of)) < len(photos)
        guesses = COMPARISONS // min(len(photos), len(of))
        if len(photos) <= len(of):  # search from the shorter list

            def has_one(number: int) -> bool:
                return next(index.similar_to(number, ~ours, guesses), None) is not None

            answers = progress(threaded(has_one, range(len(photos))), "likeness", total=len(photos))
            return [number for number, answer in enumerate(answers) if answer]
        for number in progress(range(len(photos), len(ours)), "likeness"):
            for other in index.similar_to(number, ours, guesses):
                ours[other] = False
        return np.flatnonzero(~ours[: len(photos)]).tolist()

    found = _cached_search(search, photos, of) if photos and of else set()
    return [photo for number, photo in enumerate(photos) if number not in found]


def split(
    photos: list[Photo], share: float, training: list[Photo]
) -> tuple[list[Photo], list[Photo]]:
    """Divide `photos` into those for training and about `share` of them for validation.

    No validation photo looks like a training photo or one of `training`, so there may be none.
    """

    def search() -> list[int]:
        return _held_out(Lookalikes(photos + training), len(photos), share)

    held = _cached_search(search, photos, share, training) if share and photos[1:] else set()
    train = [photo for number, photo in enumerate(photos) if number not in held]
    return train, [photos[number] for number in sorted(held)]


def _held_out(index: Lookalikes, count: int, share: float) -> list[int]:
    """Whole groups of look-alikes among the first `count`, about `share` of them in all."""
    usable = int(index.readable[:count].sum())
    wanted = min(max(1, round(share * usable)), usable - 1)
    most, guesses = max(wanted, usable // 2), COMPARISONS // 4 // max(1, wanted)
    in_training = np.arange(len(index.photos)) >= count
    seen, held, too_large = ~index.readable, list[int](), list[list[int]]()
    # In order of content, so that neither the seed nor a few more photos move many across.
    order = sorted(range(count), key=lambda number: index.photos[number].digest)
    with progress(None, "validation photos", total=wanted) as bar:
        for first in (number for number in order if not seen[number]):
            if len(held) >= wanted:
                break
            outside = np.ones(len(seen), bool)
            outside[held] = False
            group, whole = _group_of(first, index, outside, in_training, most, guesses)
            seen[group] = True
            if whole and len(held) + len(group) <= min(MAX_OVERSHOOT * wanted, usable - 1):
                held += group
                bar.update(len(group))
            else:
                in_training[group] = True
                too_large += [group] * whole
    return held or min(too_large, key=len, default=[])


def _group_of(
    first: int, index: Lookalikes, outside: np.ndarray, barred: np.ndarray, most: int, guesses: int
) -> tuple[list[int], bool]:
    """A photo, its look-alikes, theirs and so on, and whether that group is complete.

    The search stops early at a `barred` photo, or once the group has `most` photos.
    """
    group, outside[first] = [first], False
    for member in group:
        for other in index.similar_to(member, outside, guesses):
            if barred[other] or len(group) == most:
                return group, False
            group.append(other)
            outside[other] = False
    return group, True
