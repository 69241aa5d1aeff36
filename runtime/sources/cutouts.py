"""Sprites read from a folder of RGBA cut-outs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gddne.runtime.cutout_names import is_companion, pose_of, shadow_path, shot_path
from gddne.runtime.digests import fingerprint
from gddne.runtime.errors import GddneError
from gddne.runtime.files import find_files
from gddne.runtime.images import HALF_LEVEL, IMAGE_SUFFIXES, bounds_above, premultiply, read_image
from gddne.runtime.model.poses import PoseRange
from gddne.runtime.parallel import threaded
from gddne.runtime.sources.bank import CLEAR, MIN_KEPT, VIEW_FILL, Sprite, make_sprite
from gddne.runtime.sources.source import SpriteNeeds, as_stated

SIZE_SAMPLES = 16  # cut-outs read to find how large the object is
SAMPLE_STEP = 0.618034  # the golden ratio's inverse, whose multiples sample a list evenly
SHADOW_SIDE = 48  # a shadow is soft, so this many pixels hold it
HAZE = 32  # alpha under which a pixel is not seen, unless it is the soft edge of something
HAZE_PERCENTILE = 95  # of the alpha far from the object, which is taken as the haze's level
JOINED_GAP = 0.04  # of an object's size: pieces this close count as one
MIN_PIECE = 0.02  # of the largest piece's area, under which a piece that lies apart is dropped
REMEDY = "Cut-outs are RGBA images; `repro capture FOLDER --cutouts DIR` makes them."


def find_cutouts(folder: Path) -> list[Path]:
    return [path for path in find_files(folder, IMAGE_SUFFIXES) if not is_companion(path)]


def sampled(files: Sequence[Path], most: int) -> list[Path]:
    """Some of a capture's files, from all its heights and sides."""
    picks = np.unique((np.arange(most) * SAMPLE_STEP % 1 * len(files)).astype(int))
    return [files[index] for index in picks.tolist()]


def _pose(path: Path) -> tuple[float, float] | None:
    """From `el15_az012.png`, or from `el15/az012.png` as in a capture folder."""
    return pose_of(Path(f"{path.parent.name}_{path.name}"))


def _is_allowed(pose: tuple[float, float] | None, needs: SpriteNeeds) -> bool:
    if pose is None:
        return True
    sides = pose[0] % 360, pose[0] % 360 or 360
    return bool(needs.allowed(tuple(PoseRange(each, each, pose[1], pose[1]) for each in sides)))


def read_cutout(path: Path) -> np.ndarray:
    image = read_image(path, alpha=True)
    if image.shape[2] < 4:
        raise GddneError(path, "it has no transparency, so its outline is unknown", REMEDY)
    if image[..., 3].max() <= HALF_LEVEL:
        raise GddneError(path, "it is transparent all over", "Remove it.")
    image[..., 3] = _cleaned(cv2.extractChannel(image, 3))
    return image


def _cleaned(alpha: np.ndarray) -> np.ndarray:
    """Without the specks and the haze that an eraser or a background remover leaves behind."""
    solid = (alpha >= HAZE).view(np.uint8)
    side = 2 * round(2 + JOINED_GAP * cv2.countNonZero(solid) ** 0.5) + 1
    near = cv2.dilate(solid, np.ones((side, side), np.uint8))
    count, parts = cv2.connectedComponents(near)
    if count > 2:
        areas = np.bincount(parts[solid.view(bool)])
        near = (areas >= MIN_PIECE * areas.max()).view(np.uint8)[parts]
    kept = alpha * near
    if cv2.countNonZero(kept) < cv2.countNonZero(alpha):  # the haze reaches up to the object, too
        kept[kept <= min(HAZE - 1, np.percentile(alpha[near == 0], HAZE_PERCENTILE))] = 0
    return kept


def _extent(straight: np.ndarray) -> int:
    return max(bounds_above(cv2.extractChannel(straight, 3), CLEAR)[2:])


class CutoutSource:
    """One capture's cut-outs. Those with a pose share a scale, and others are scaled one by one."""

    transformed = False

    def __init__(self, name: str, folder: Path, files: list[Path], needs: SpriteNeeds) -> None:
        self.name, self.folder, self.needs = name, folder, needs
        self.files = [file for file in files if _is_allowed(_pose(file), needs)]
        self.count = len(self.files)
        if not files:
            raise GddneError(folder, "it has no cut-outs", REMEDY)
        if not self.files:
            cause = f"none of its cut-outs lies within {needs.filters}"
            raise GddneError(folder, cause, f"Widen {needs.filters}.")
        for path in self.files if needs.shots and name else ():
            if not shot_path(path).is_file():
                cause = f"it has no {shot_path(path).name} to blend the background or shadow with"
                raise GddneError(path, cause, REMEDY)

    @cached_property
    def extent(self) -> float:
        posed = [path for path in self.files if _pose(path)] or self.files
        return max(threaded(lambda path: _extent(read_cutout(path)), sampled(posed, SIZE_SAMPLES)))

    @property
    def bank_bytes(self) -> float:
        return self.count * VIEW_FILL * 4 * min(self.extent, self.needs.largest_pixels) ** 2

    def thin(self, share: float) -> None:
        keep = max(min(self.count, MIN_KEPT), round(share * self.count))
        self.files = [self.files[index * self.count // keep] for index in range(keep)]
        self.count = keep

    def identity(self) -> dict[str, Any]:
        files = [file for path in self.files for file in (path, shadow_path(path), shot_path(path))]
        return {"class": self.name, "cutouts": self.count, "files": fingerprint(self.folder, files)}

    def angles(self) -> tuple[np.ndarray, np.ndarray]:
        return as_stated(np.array([_pose(file) or (np.nan, np.nan) for file in self.files]))

    def sprites(self, indices: np.ndarray, workers: int) -> Iterator[Sprite | None]:
        extent = self.extent
        return threaded(lambda index: self._sprite(self.files[index], extent), indices, workers)

    def _sprite(self, path: Path, posed_extent: float) -> Sprite | None:
        straight, pose, needs = read_cutout(path), _pose(path), self.needs
        extent = posed_extent if pose else _extent(straight)
        shrink = min(1.0, self.needs.largest_pixels / extent)
        size = [max(1, round(side * shrink)) for side in straight.shape[1::-1]]
        shadow = shot = None
        if needs.shadows and shadow_path(path).is_file():
            darkness = read_image(shadow_path(path))[..., 0]
            shadow = cv2.resize(darkness, (SHADOW_SIDE, SHADOW_SIDE), interpolation=cv2.INTER_AREA)
        if needs.shots and self.name:
            shot = cv2.resize(read_image(shot_path(path)), size, interpolation=cv2.INTER_AREA)
        on_black = cv2.resize(premultiply(straight), size, interpolation=cv2.INTER_AREA)
        return make_sprite(on_black, extent * shrink, pose, shadow, shot)
