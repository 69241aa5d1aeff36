"""Reading a capture folder: which files make which ring, without opening any picture."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from gddne.repro.capture.footage.angles import (
    Pose,
    poses_from_names,
    poses_from_table,
    tagged_angle,
)
from gddne.repro.capture.footage.ring import Ring
from gddne.repro.capture.manifest import CUTOUT_MANIFEST, MATTE_MANIFEST
from gddne.repro.capture.settings import CaptureSettings, settings_file
from gddne.runtime.cutout_names import is_companion
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, find_files
from gddne.runtime.images import IMAGE_SUFFIXES, no_photos_in
from gddne.runtime.photos.clips import VIDEO_SUFFIXES, is_video

MATTE_FOLDERS = ("mattes", "masks")
SHEET_SUFFIX, PAGE_SUFFIX = ".sheet.png", ".sheet.html"
ASSUMED_ELEVATION = 15.0  # of a lone ring, whose height matters only to filters on pose
ASSUMED_NOTE = f"no camera height is stated: assuming {ASSUMED_ELEVATION:g} (--rings sets it)"
FEWEST_IN_A_TURN = 4
MOST_ELEVATION_RANGE = 4.0  # degrees by which the measured elevations of one ring may differ
MAX_STILLS, MAX_IN_A_RING = 20_000, 3600


@dataclass(frozen=True)
class FolderReading:
    rings: tuple[Ring, ...]
    notes: tuple[str, ...]  # what was assumed or left out
    strays: tuple[Path, ...]  # stills that lie beside videos or rings, and are in none


def capture_folders(class_folder: Path) -> list[Path]:
    """The captures of one class: the folder itself, or one for each side or packaging."""
    if _table(class_folder):
        return [class_folder]
    sides = [side for side in _other_folders(class_folder) if _split_blanks(_media(side))[0]]
    has_own = _split_blanks(_media(class_folder, skip=sides))[0]
    return [class_folder, *sides] if has_own or not sides else sides


def own_mattes(folder: Path) -> Path | None:
    """The folder of masks that came with the photos, if there is one."""
    return next(filter(_is_matte_folder, entries(folder)), None)


def read_folder(
    folder: Path, settings: CaptureSettings, skip: Sequence[Path] = ()
) -> FolderReading:
    """Sort the folder's files into rings. `skip` lists output folders inside it."""
    table = _table(folder)
    sides = [] if table or settings.names or settings.unposed else _other_folders(folder)
    files, blanks = _split_blanks(_media(folder, skip=[*sides, *skip]))
    if not files:
        raise _nothing_here(folder)
    if len(files) > MAX_STILLS:
        raise GddneError(folder, f"it holds over {MAX_STILLS:,} photos", "Keep 360 for each ring.")

    for file in filter(None, map(settings_file, sorted({p.parent for p in files} - {folder}))):
        cause = "settings are for a whole capture, and this folder is a part of one"
        raise GddneError(file, cause, f"Move it to {folder}.")

    stems: dict[Path, Path] = {}
    for path in (path for path in files if not is_video(path)):
        if (twin := stems.setdefault(path.with_suffix(""), path)) != path:
            raise GddneError(path, f"it seems to be a copy of {twin.name}", "Keep one of them.")

    by_hand = [p for p in files if settings.unposed or _under(p, folder, "unposed")]
    posed = [] if settings.unposed else [p for p in files if not _under(p, folder, "unposed")]
    if settings.names and posed:
        poses = poses_from_names(folder, posed, settings.names)
    elif table and posed:
        listed = {p: pose for p, pose in poses_from_table(table, files).items() if p not in by_hand}
        by_hand += [path for path, pose in listed.items() if pose == (None, None)]
        poses = {path: pose for path, pose in listed.items() if pose != (None, None)}
    else:
        poses = _poses_from_tags(folder, posed)

    skipped = {path.resolve() for path in skip}
    notes = [
        f"{side.name}/ is not part of this capture: a ring's folder is named like el15"
        for side in sides
        if side.resolve() not in skipped and _media(side)
    ]
    placed = {*poses, *by_hand}
    strays = [path for path in posed if path not in placed]
    stated = bool(settings.rings or settings.turn_seconds) or any(
        angle is not None for pose in poses.values() for angle in pose
    )
    rings = [
        _ring(paths, elevation, [poses[path][0] for path in paths], blanks, folder, stated)
        for elevation, paths in _by_elevation(folder, poses, settings.rings, stated)
    ]
    stills = [path for path in by_hand if not is_video(path)]
    for paths in filter(None, [*([path] for path in by_hand if is_video(path)), stills]):
        rings.append(Ring(tuple(paths), None, blank=_blank(blanks, paths[0], None, folder)))
    if stated and not settings.rings and all(el is None for _, el in poses.values()) and poses:
        notes.append(ASSUMED_NOTE)
    return FolderReading(tuple(rings), tuple(notes), tuple(strays))


def _poses_from_tags(folder: Path, files: list[Path]) -> dict[Path, Pose]:
    """Angles from `el15` and `az030` in the paths. A stray photo beside the rings gets none."""
    poses = {
        path: (
            None if is_video(path) else tagged_angle("az", path.name),
            tagged_angle("el", path.relative_to(folder).as_posix()),
        )
        for path in files
    }
    if any(is_video(path) or elevation is not None for path, (_, elevation) in poses.items()):
        return {p: pose for p, pose in poses.items() if is_video(p) or pose[1] is not None}
    return poses


def _by_elevation(
    folder: Path, poses: dict[Path, Pose], heights: tuple[float, ...] | None, stated: bool
) -> list[tuple[float, list[Path]]]:
    loose = [path for path, (_, elevation) in poses.items() if elevation is None]
    if 0 < len(loose) < len(poses):
        raise GddneError(loose[0], "it alone states no camera height", "Name it like el15.")
    if not loose:
        rings = _near_elevations(poses)
        if not heights or not rings:
            return rings
        groups = [paths for _, paths in rings]
    elif any(map(is_video, loose)):
        groups = [[path] for path in loose]
    else:
        count = len(heights or "1")
        run = len(loose) // count
        if run * count != len(loose):
            raise GddneError(
                folder,
                f"its {len(loose)} stills do not split into {count} equal rings",
                "Mend --rings, or put each ring in a folder named like el15.",
            )
        groups = [loose[start : start + run] for start in range(0, len(loose), run)]
    if not stated:  # any of them may yet prove to be no turn
        return [(ASSUMED_ELEVATION, paths) for paths in groups]
    heights = heights or (ASSUMED_ELEVATION,)
    if not len(groups) == len(heights) == len(set(heights)):
        raise needs_heights(folder, len(groups))
    return list(zip(heights, groups))


def needs_heights(folder: Path, rings: int) -> GddneError:
    return GddneError(
        folder,
        f"it holds {rings} rings, and each needs a camera height of its own",
        "Pass them in file order, as in --rings 0,15,30, or name each like el15.",
    )


def _near_elevations(poses: dict[Path, Pose]) -> list[tuple[float, list[Path]]]:
    """Rings in file order. Measured elevations differ a little from photo to photo, so stills at
    other azimuths and nearly one height are one ring, at their median."""
    at_height: dict[float, list[Path]] = defaultdict(list)
    for path, (_, elevation) in poses.items():
        at_height[float(elevation or 0)].append(path)
    groups: list[dict[Path, float]] = []
    taken: set[float | None] = set()
    for height, paths in sorted(at_height.items()):
        azimuths = {poses[path][0] for path in paths}
        is_near = groups and height - min(groups[-1].values()) <= MOST_ELEVATION_RANGE
        if not is_near or None in azimuths | taken or azimuths & taken:
            groups.append({})
            taken = set()
        groups[-1] |= dict.fromkeys(paths, height)
        taken |= azimuths
    order = {path: index for index, path in enumerate(poses)}
    groups.sort(key=lambda group: min(map(order.__getitem__, group)))
    return [(median_low(g.values()), sorted(g, key=order.__getitem__)) for g in groups]


def _ring(
    paths: list[Path],
    elevation: float,
    azimuths: list[float | None],
    blanks: list[Path],
    root: Path,
    stated: bool,
) -> Ring:
    if abs(elevation) > 90:
        raise GddneError(
            paths[0], f"{elevation:g} is not a camera height", "Use -90 to 90 degrees."
        )
    if len(paths) > MAX_IN_A_RING:
        raise GddneError(paths[0].parent, f"a ring has over {MAX_IN_A_RING:,} stills", "Keep 360.")
    blank = _blank(blanks, paths[0], elevation, root)
    has_video = any(map(is_video, paths))
    if has_video and len(paths) > 1:
        raise GddneError(
            paths[1], f"it has the same camera height as {paths[0].name}", "Keep one of them."
        )
    if has_video or all(azimuth is None for azimuth in azimuths):
        if stated and not has_video and len(paths) < FEWEST_IN_A_TURN:
            raise GddneError(
                paths[0].parent,
                f"{len(paths)} stills are too few to be a turn",
                "Pass --unposed for photos posed by hand, or state their angles in a views.csv.",
            )
        return Ring(tuple(paths), elevation, None, blank, stated)
    if all(azimuth is None for azimuth in azimuths):
        if stated and len(paths) < FEWEST_IN_A_TURN:
            raise GddneError(
                paths[0].parent,
                f"{len(paths)} stills are too few to be a turn",
                "Pass --unposed for photos posed by hand, or state their angles in a views.csv.",
            )
        return Ring(tuple(paths), elevation, None, blank, stated)

    at: dict[float, Path] = {}
    for path, azimuth in zip(paths, azimuths):
        if azimuth is None:
            raise GddneError(
                path, "it alone states no azimuth", "Name it like az030, or remove it."
            )
        turned = round(azimuth, 2) % 360
        if turned not in at:
            at[turned] = path
        elif azimuth == azimuths[paths.index(at[turned])]:  # but 360 may close a turn begun at 0
            raise GddneError(
                path, f"it has the same pose as {at[turned].name}", "Keep one of them."
            )
    return Ring(tuple(at[azimuth] for azimuth in sorted(at)), elevation, tuple(sorted(at)), blank)


def _blank(blanks: list[Path], first: Path, elevation: float | None, root: Path) -> Path | None:
    """The ring's own shot of the empty backdrop, or else the capture's."""
    for path in blanks:
        height = tagged_angle("el", path.relative_to(root).as_posix())
        if (
            (height is not None and height == elevation)
            or path.stem.lower() == f"{first.stem.lower()}.blank"
            or path.parent == first.parent != root
        ):
            return path
    return next((p for p in blanks if p.parent == root and p.stem.lower() == "blank"), None)


def _media(folder: Path, skip: Sequence[Path] = ()) -> list[Path]:
    """The user's photos and videos: not our outputs, their masks, or a Live Photo's clip."""
    skipped = {path.resolve() for path in skip}
    found: list[Path] = []
    for entry in entries(folder):
        if entry.is_dir():
            if entry.resolve() not in skipped and not _holds_no_shots(entry):
                found += find_files(entry, IMAGE_SUFFIXES | VIDEO_SUFFIXES)
        elif entry.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
            found.append(entry)
    stills = {path.with_suffix("") for path in found if not is_video(path)}
    live = {path for path in found if is_video(path) and path.with_suffix("") in stills}
    live = live if len(live) >= FEWEST_IN_A_TURN else set()
    return [p for p in found if not (p in live or is_companion(p) or p.name.endswith(SHEET_SUFFIX))]


def _holds_no_shots(folder: Path) -> bool:
    ours = any((folder / manifest).exists() for manifest in (CUTOUT_MANIFEST, MATTE_MANIFEST))
    return ours or _is_matte_folder(folder)


def _is_matte_folder(path: Path) -> bool:
    return path.is_dir() and path.name.lower() in MATTE_FOLDERS


def _other_folders(folder: Path) -> list[Path]:
    return [
        path
        for path in entries(folder)
        if path.is_dir()
        and tagged_angle("el", path.name) is None
        and path.name.lower() != "unposed"
        and not _holds_no_shots(path)
    ]


def _split_blanks(files: list[Path]) -> tuple[list[Path], list[Path]]:
    blanks = [path for path in files if path.stem.lower().rpartition(".")[2] == "blank"]
    return [path for path in files if path not in blanks], blanks


def _table(folder: Path) -> Path | None:
    return next((path for path in entries(folder) if path.name.lower() == "views.csv"), None)


def _under(path: Path, root: Path, name: str) -> bool:
    return path.relative_to(root).parts[0].lower() == name


def _nothing_here(folder: Path) -> GddneError:
    sides = capture_folders(folder)
    if sides != [folder]:
        return GddneError(
            folder,
            f"it holds whole captures ({', '.join(side.name for side in sides[:5])}), not rings",
            "Use `repro build`, capture each with --name CLASS, or name ring folders like el15.",
        )
    return no_photos_in(folder, "Add photos of the object, or a video of it.")
