"""Masks, such as room.mask.png beside room.jpg, that are white where objects may stand."""

from pathlib import Path

import numpy as np

from gddne.runtime.cache import cached
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import name_key
from gddne.runtime.images import HALF_LEVEL, read_image, read_mask
from gddne.runtime.photos.photo import same_aspect


def read_stand_mask(path: Path) -> np.ndarray:
    """Boolean. On a transparent layer any paint counts, unless some of it is black and some not."""
    painted = read_mask(path) > HALF_LEVEL
    bright = painted & (read_image(path).max(2) > HALF_LEVEL)
    return bright if bright.any() else painted


def stand_masks_of(photos: list[Path], masks: list[Path]) -> dict[Path, Path]:
    by_name = {name_key(str(mask.with_suffix("").with_suffix(""))): mask for mask in masks}
    found = {
        photo: by_name[key]
        for photo in (photos if masks else ())
        for name in (photo.with_suffix(""), photo)
        if (key := name_key(str(name))) in by_name
    }
    for mask in sorted(set(masks) - set(found.values()))[:3]:
        say(f"{mask} lies beside no photo of that name, and is not used.")
    return found


def check_stand_masks(photo_sizes: dict[Path, tuple[int, int] | None]) -> None:
    """Refuse a mask that is empty, or has another shape than its photo, whose size is given."""

    def measure(path: Path) -> tuple[int, ...]:
        mask = read_stand_mask(path)
        return *mask.shape[::-1], int(mask.any())

    masks = list(photo_sizes)
    measured = cached(measure, masks, file_digests(masks), "stand masks")
    for (mask, size), (width, height, has_place) in zip(photo_sizes.items(), measured):
        if not has_place:
            raise GddneError(mask, "it leaves no place to stand", "Paint such places white.")
        if size and not same_aspect((width, height), size):
            cause = f"it is {width} x {height}, but upright its photo is {size[0]} x {size[1]}"
            raise GddneError(mask, cause, "Paint it over the photo as that is shown.")
