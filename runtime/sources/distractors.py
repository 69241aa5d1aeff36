"""The user's distractors, without any that shows one of the classes."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.cache import cached
from gddne.runtime.classes import loose_name
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.images import HALF_LEVEL, bounds_above, premultiply
from gddne.runtime.photos.likeness import oriented
from gddne.runtime.photos.lookalikes import picture_hash
from gddne.runtime.sources.cutouts import find_cutouts, read_cutout

MAX_COPY_BITS = 10  # of 64, in the hash of an object's colours and its outline
MAX_COPY_COLOUR_GAP = 6  # levels by which resizing and compression may move a mean colour
OUTLINE_WEIGHT = 0.25  # of the alpha in the hashed image, so that a black object has a hash


def find_distractors(folder: Path, classes: Sequence[str], cutouts: list[Path]) -> list[Path]:
    """The folder's cut-outs, less copies of `cutouts` and those in a folder named as a class."""
    names, found = set(map(loose_name, classes)), find_cutouts(folder)
    own_name = folder.resolve().name
    kept = [
        path
        for path in found
        if not names & set(map(loose_name, (own_name, *path.relative_to(folder).parts[:-1])))
    ]
    if kept and cutouts:
        hashes, colours = _signatures(cutouts)
        kept = [
            path
            for path, hashed, colour in zip(kept, *_signatures(kept))
            if not (
                (np.bitwise_count(hashes ^ hashed[0]).min(1) <= MAX_COPY_BITS)
                & (abs(colours - colour).max(1) <= MAX_COPY_COLOUR_GAP)
            ).any()
        ]
    if found and not kept:
        cause = "its cut-outs are the classes' own, and would be taught as background"
        raise GddneError(folder, cause, "Give --distractors a folder of other objects.")
    if len(kept) < len(found):
        say(f"{folder}: {len(found) - len(kept):,} cut-outs show a class, and are no distractors.")
    return kept


def _signatures(paths: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    facts = cached(_signature, paths, file_digests(paths), "cut-outs")
    return np.array([fact[:2] for fact in facts], np.uint64), np.array([fact[2:] for fact in facts])


def _signature(path: Path) -> list[int]:
    """A cut-out's hash, its mirror image's hash, and its mean colour."""
    on_black = premultiply(read_cutout(path))
    x, y, width, height = bounds_above(on_black[..., 3], HALF_LEVEL)
    tight = on_black[y : y + height, x : x + width]
    *colour, cover = cv2.mean(tight)
    grey = cv2.cvtColor(tight, cv2.COLOR_RGBA2GRAY)
    grey = cv2.addWeighted(grey, 1 - OUTLINE_WEIGHT, tight[..., 3], OUTLINE_WEIGHT, 0)
    hashes = [int(picture_hash(oriented(grey, way))[0]) for way in (0, 4)]
    return hashes + [round(255 * each / cover) for each in colour]
