"""A project's captures. Each is kept under a digest of its footage and its settings."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gddne.repro.capture import stage
from gddne.repro.capture.footage.folders import capture_folders
from gddne.repro.capture.manifest import CUTOUT_MANIFEST, read_manifest
from gddne.repro.capture.outputs.cutouts import OWNER_ENTRY
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.version1 import sampled_fingerprint
from gddne.runtime.classes import class_name
from gddne.runtime.cutout_names import pose_of
from gddne.runtime.digests import fingerprint
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, entries, find_files, name_key, read_text, write_file
from gddne.runtime.photos.clips import VIDEO_SUFFIXES

CAPTURES = "captures"
DONE = ".done"  # holds the capture's key; gddne 0.1.0 left it empty
WORK_NAME = re.compile(r".+-[0-9a-f]{8,}", re.DOTALL)


@dataclass(frozen=True)
class StoredCapture:
    """One capture of one class, and where its results go."""

    name: str
    stem: str  # the class, and the side if the class has several; no other capture has it
    folder: Path
    work: Path
    settings: CaptureSettings
    key: str

    @property
    def views(self) -> Path:
        return self.work / "views.h5"

    @property
    def cutouts(self) -> Path:
        return self.work / "cutouts" / self.name

    @property
    def is_done(self) -> bool:
        """Whether capture ended, and all that it wrote is still there."""
        written = read_manifest(self.cutouts / CUTOUT_MANIFEST).keys() - {OWNER_ENTRY}
        files = [self.cutouts / name for name in written]
        files = files or list(self.cutouts.glob("*.png"))
        files += [self.views] if any(map(pose_of, files)) else []
        return bool(files) and all(path.exists() for path in (*files, self.work / DONE))

    def unposed(self) -> list[Path]:
        """A source of the photos that were posed by hand, which no model learns."""
        folder = self.work / "unposed" / self.name
        for path in entries(self.cutouts):
            if not pose_of(path) and not (folder / path.name).exists():
                write_file(folder / path.name, path.read_bytes())
        return [folder.parent] if folder.exists() else []


def find_captures(footage: Path, out: Path, settings: CaptureSettings) -> list[StoredCapture]:
    for loose in (path for path in entries(footage) if path.suffix.lower() in VIDEO_SUFFIXES):
        raise GddneError(
            loose, "it is in no class's folder", "Move it into one, named as the class."
        )
    done = {path.parent: read_text(path) for path in sorted((out / CAPTURES).glob(f"*/{DONE}"))}
    captures: list[StoredCapture] = []
    for name, folder, side, own in _captures_in(footage, settings):
        taken, first = {name_key(capture.stem) for capture in captures}, name + side
        stems = (first if number == 1 else f"{first}+{number}" for number in count(1))
        stem = next(each for each in stems if name_key(each) not in taken)
        files, chosen = find_files(folder), json.dumps(own.identity())
        key = digest(fingerprint(folder, files), chosen)
        # A capture that has moved into a side's folder is still done.
        earlier = {work: kept for work, kept in done.items() if (work / "cutouts" / name).exists()}
        works = [work for work, kept in earlier.items() if kept == key]
        if not works and "" in earlier.values():
            ending = digest(sampled_fingerprint(folder, files), chosen)[:8]
            works = [w for w, kept in earlier.items() if not kept and w.name.endswith(ending)]
        work = works[0] if works else out / CAPTURES / f"{stem}-{key[:8]}"
        captures.append(StoredCapture(name, stem, folder, work, own, key))
    if not captures:
        raise GddneError(footage, "it has no sub-folders", "Give each class a folder in it.")
    if len(captures) > 1 and (settings.point or settings.box):
        cause = f"a hint is for one capture, and {footage} holds {len(captures)}"
        remedy = "Put it in that capture's capture.yaml."
        raise GddneError("--box" if settings.box else "--point", cause, remedy)
    return captures


def _captures_in(
    footage: Path, settings: CaptureSettings
) -> Iterator[tuple[str, Path, str, CaptureSettings]]:
    """Each one's class, its folder, its side as `+side` or nothing, and the settings above it."""
    settings = settings.for_all_in(footage)
    for top in filter(Path.is_dir, entries(footage)):
        name, folders = class_name(top.name, top), capture_folders(top)
        for folder in folders:
            if folder == top:
                yield name, folder, "", settings
            else:
                yield name, folder, f"+{folder.name}", settings.for_all_in(top, top in folders)


def capture_all(footage: Path, captures: list[StoredCapture], device: str) -> None:
    failures = []
    for capture in captures:
        try:
            if not capture.is_done:
                outputs = capture.views, capture.settings, capture.cutouts
                stage.capture(capture.folder, *outputs, name=capture.name, device=device)
            write_file(capture.work / DONE, capture.key)
        except GddneError as error:
            failures.append(f"\n  {error}")
    if failures:
        cause = f"{len(failures)} of its {len(captures)} captures failed"
        remedy = "Mend these and run it again. Flags for one capture go in its capture.yaml."
        raise GddneError(footage, cause, remedy + "".join(failures))
