"""A ring of photo files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mode

import cv2
import numpy as np

from gddne.repro.capture.footage.handheld import MOST_COMPARED, camera_moves
from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import name_key
from gddne.runtime.images import image_size_wh, opened, orientation_of, read_image, reduced, resized
from gddne.runtime.photos.varied import evenly

STILL_SAMPLE_SIDE = 1280
FEWEST_TO_CHECK = 10  # stills; fewer lie too far apart to show whether they are one turn
QUARTER_TURNS = {1: 0, 8: 1, 3: 2, 6: 3}  # anticlockwise, by which each EXIF tag turns a photo
COMPARED_SIDE = 128
LEAST_TRANSPARENT = 0.01  # share of a photo that brings its own matte


class Stills(RingFootage):
    def __init__(self, folder: Path, ring: Ring) -> None:
        """Opens every header, so that a bad file is named before the long work."""
        sizes, count = [image_size_wh(path) for path in ring.files], len(ring.files)
        quarters = [0] * count
        try:
            if ring.is_posed and not ring.stated and count < FEWEST_TO_CHECK:
                cause = f"under {FEWEST_TO_CHECK} photos cannot show that they are one even turn"
                remedy = "Take more of one turn, or pass --rings if these are one."
                raise GddneError(folder, cause, remedy)
            if ring.is_posed:
                quarters = _quarter_turns(ring)
                sizes = [size[::-1] if n % 2 else size for size, n in zip(sizes, quarters)]
                _check_sizes(ring, sizes)
            if ring.is_posed and not ring.stated and _camera_moves(ring, quarters):
                remedy = "Fix the camera, and turn the object in even steps."
                raise GddneError(folder, "the camera moves", remedy)
        except GddneError as fault:
            ring, quarters = ring.unposed(fault), [0] * count
        even = [360 * index / count if ring.is_posed else None for index in range(count)]
        self.ring, self.aspect = ring, sizes[0][0] / sizes[0][1]
        self.shots = [
            Shot(path.relative_to(folder).as_posix(), index, azimuth, path, quarters[index])
            for index, (path, azimuth) in enumerate(zip(ring.files, ring.azimuths or even))
        ]

    def loaders(self) -> Iterator[Callable[[], np.ndarray]]:
        return (partial(_read, shot) for shot in self.shots)

    def samples(self, shots: Sequence[Shot], most: int) -> dict[int, np.ndarray]:
        def sample(shot: Shot) -> np.ndarray:
            return reduced(_read(shot, STILL_SAMPLE_SIDE * 2 // 3)[..., :3], STILL_SAMPLE_SIDE)

        chosen = evenly(shots, most)
        return dict(zip((shot.position for shot in chosen), in_parallel(sample, chosen)))

    def photo(self, name: str | None) -> tuple[Shot, np.ndarray] | None:
        for shot in self.shots:
            if name is None or name_key(name) == name_key(shot.name):
                return shot, np.ascontiguousarray(_read(shot)[..., :3])
        return None

    def brings_matte(self, shot: Shot) -> bool:
        with opened(shot.source) as image:
            may = image.has_transparency_data
        return may and _read(shot).shape[2] == 4


def _read(shot: Shot, least_side: int | None = None) -> np.ndarray:
    photo = read_image(shot.source, alpha=True, least_side=least_side)
    # An alpha channel that hides next to nothing is only how an editor saved the photo.
    if photo.shape[2] == 4 and (photo[..., 3] < 128).mean() < LEAST_TRANSPARENT:
        photo = photo[..., :3]
    return np.ascontiguousarray(np.rot90(photo, shot.quarter_turns))


def _check_sizes(ring: Ring, sizes: list[tuple[int, int]]) -> None:
    usual = mode(sizes)
    for path, size in zip(ring.files, sizes):
        if size != usual:
            cause = path.name + " is {}x{}, and the rest of its ring is {}x{}".format(*size, *usual)
            raise GddneError(path, cause, "Keep the camera fixed and the photos uncropped.")


def _quarter_turns(ring: Ring) -> list[int]:
    """The quarter turns that bring each photo to the orientation that most of them have.

    A phone that points down guesses its tag afresh for each photo. But an editor that turns a
    photo's pixels changes the tag rightly, so where the tag changes, the two photos are compared.
    """
    tags = [QUARTER_TURNS.get(orientation_of(path), 0) for path in ring.files]
    quarters = [0]
    for (before, tag_before), (path, tag) in pairwise(zip(ring.files, tags)):
        quarter = 0
        if tag != tag_before:
            last, this = (_thumbnail(each) for each in (before, path))
            quarter = min(
                (0, (tag_before - tag) % 4),
                key=lambda quarter: cv2.absdiff(np.rot90(this, quarter), last).mean(),
            )
        quarters.append((quarters[-1] + quarter) % 4)
    usual = mode(quarters)
    quarters = [(quarter - usual) % 4 for quarter in quarters]
    if any(quarters):
        say(f"  {ring.label}: {np.count_nonzero(quarters)} photos are turned to match the others")
    return quarters


def _camera_moves(ring: Ring, quarters: list[int]) -> bool:
    def picture(index: int) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(_thumbnail(ring.files[index]), quarters[index]))

    return camera_moves(in_parallel(picture, evenly(range(len(quarters)), MOST_COMPARED)))


def _thumbnail(path: Path) -> np.ndarray:
    photo = read_image(path, least_side=COMPARED_SIDE)
    return resized(photo, (COMPARED_SIDE, COMPARED_SIDE))
