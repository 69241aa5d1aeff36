"""Putting a capture's cut-outs in place of the last one's, and touching nothing of the user's."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gddne.repro.capture.manifest import CUTOUT_MANIFEST, read_manifest, write_manifest
from gddne.repro.capture.matting.cutout import Cutout
from gddne.runtime.cutout_names import POSE_IN_NAME, shadow_path, shot_path
from gddne.runtime.errors import GddneError
from gddne.runtime.files import atomic, digest, entries
from gddne.runtime.images import premultiply, read_image, resized, unpremultiply, write_image

OWNER_ENTRY = "."  # the manifest's entry that says which capture the folder belongs to
OUR_NAMES = re.compile(
    rf"({POSE_IN_NAME.pattern}|unposed\d+_[\w-]*)(\.shadow\.png|\.shot\.jpg|\.png)"
)


class Owner(NamedTuple):
    source: str  # the class and the capture folder's name
    views: str  # a digest of where its views go


def unposed_name(number: int, photo: str) -> str:
    """A name that shows its photo's, but cannot be read as a pose or as a cut-out's layer."""
    stem = re.sub(r"[\W_]+", "-", Path(photo).stem)
    return f"unposed{number:03d}_{stem[:60]}.png"


def check_cutout_folder(folder: Path, owner: Owner) -> None:
    """Refuse to go on if a file that looks like one of ours is not this capture's to replace."""
    manifest = read_manifest(folder / CUTOUT_MANIFEST)
    source, views = manifest.get(OWNER_ENTRY, owner)
    for path in _named_like_ours(folder):
        if source != owner.source and views != owner.views:  # a re-shoot keeps one of them
            cause = f"it holds the cut-outs of another capture, {source}"
            raise GddneError(folder, cause, "Give each a folder, as in cutouts/box/lying.")
        if _digest_of(path) != manifest.get(path.name):
            raise GddneError(
                path,
                "capture did not write this file as it is now, and will not replace it",
                "Move it away or choose another --cutouts. To correct a matte, use --mattes.",
            )


def write_layers(file: Path, cutout: Cutout, photo: np.ndarray) -> None:
    write_image(file, cutout.rgba)
    if photo.shape[2] == 3:  # a photo that came matted has no untouched shot
        write_image(shot_path(file), cutout.box.crop(photo))
    if cutout.shadow is not None:
        write_image(shadow_path(file), cutout.shadow)


def rescale(cutout: Path, factor: float) -> None:
    """Resize a cut-out and its layers where they lie."""
    rgba = read_image(cutout, alpha=True)
    width, height = (max(1, round(side * factor)) for side in rgba.shape[1::-1])
    write_image(cutout, unpremultiply(resized(premultiply(rgba), (width, height))))
    if (shot := shot_path(cutout)).exists():
        write_image(shot, resized(read_image(shot), (width, height)))
    if (shadow := shadow_path(cutout)).exists():
        write_image(shadow, resized(read_image(shadow)[..., 0], (width, height)))


def publish(folder: Path, owner: Owner, scratch_files: Mapping[str, Path]) -> None:
    """Move the scratch cut-outs to their names. If killed, it never leaves old ones among new."""
    moves = {
        target.name: source
        for name, cutout in scratch_files.items()
        for source, target in zip(_layers(cutout), _layers(Path(name)))
        if source.exists()
    }
    check_cutout_folder(folder, owner)
    for path in _named_like_ours(folder):
        path.unlink()
    digests = {name: _digest_of(path) for name, path in moves.items()}
    write_manifest(folder / CUTOUT_MANIFEST, digests | {OWNER_ENTRY: owner})
    for name, source in moves.items():
        with atomic(folder / name) as partial:
            shutil.move(source, partial)


def _named_like_ours(folder: Path) -> list[Path]:
    paths = entries(folder) if folder.exists() else []
    return [path for path in paths if OUR_NAMES.fullmatch(path.name)]


def _layers(cutout: Path) -> tuple[Path, Path, Path]:
    return shadow_path(cutout), shot_path(cutout), cutout


def _digest_of(path: Path) -> str:
    return digest(path.read_bytes())
