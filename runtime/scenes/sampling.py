"""Draws that are random and yet even: each run of them is a shuffled, stratified sample.

Draw N is worked out from N and some seeds alone, so scenes can be made in any order.
"""

import math
from bisect import bisect
from functools import lru_cache

import numpy as np

GOLDEN = (5**0.5 - 1) / 2  # the fractions of its multiples cover 0..1 evenly
# A run holds this many of each class, and this many scenes' objects. Two objects of a scene are
# then of one class at least 7/8 as often as independent draws would make them.
REPEATS = 8
STRATA = 64  # views in a run


@lru_cache(1024)
def _shuffled(count: int, run: int, seeds: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng([*seeds, run, count]).permutation(count).astype(np.int32)


@lru_cache(4096)
def _offsets(seeds: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(seeds).random(STRATA)


@lru_cache(16)
def _run_length(shares: tuple[float, ...], together: int) -> int:
    classes = len(set(shares) - {0})
    return classes * math.ceil(REPEATS * max(classes, together) / classes)


def weighted_pick(
    slot: int, shares: tuple[float, ...], together: int, seeds: tuple[int, ...]
) -> tuple[int, int]:
    """A class, by its share, and about how many of the slots so far have had that class.

    A slot is one object's place in the dataset, and a scene has `together` successive ones.
    `shares` are cumulative, so the last is 1.
    """
    length = _run_length(shares, together)
    run, place = divmod(slot, length)
    stratum = int(_shuffled(length, run, seeds)[place])
    offset = (_offsets(seeds)[0] + run * GOLDEN) % 1
    category = bisect(shares, (stratum + offset) / length)
    before = shares[category - 1] if category else 0
    earlier = round(run * length * (shares[category] - before))
    return category, earlier + stratum - math.ceil(before * length - offset)


def even_pick(draw: int, count: int, seeds: tuple[int, ...]) -> int:
    """One of `count` things. Successive draws cover them evenly, in no order."""
    strata = min(count, STRATA)
    run, place = divmod(draw, strata)
    stratum = int(_shuffled(strata, run, seeds)[place])
    return int((stratum + (_offsets(seeds)[stratum] + run * GOLDEN) % 1) * count / strata)
