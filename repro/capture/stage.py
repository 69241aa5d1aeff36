"""The capture stage from end to end: read the folder, key, review, frame, align and write."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gddne.repro.capture.footage.folders import SHEET_SUFFIX, Ring, own_mattes, read_layout
from gddne.repro.capture.footage.shots import Shoot, Shot, check_files, open_ring
from gddne.repro.capture.frames import Frame, KeyedRing, store_frame
from gddne.repro.capture.lessons import learn_sets
from gddne.repro.capture.matting.keyer import Keyer, as_given
from gddne.repro.capture.outputs.cutouts import (
    Origin,
    check_cutout_folder,
    publish,
    rescale,
    stage_cutout,
    unposed_name,
)
from gddne.repro.capture.outputs.mattes import MatteFolder
from gddne.repro.capture.outputs.sheet import write_sheet
from gddne.repro.capture.review import check_keying, review
from gddne.repro.capture.rig.align import RingViews, align_rings, check_period
from gddne.repro.capture.rig.framing import Window, frame_rings
from gddne.repro.capture.rig.order import check_is_turn
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.views import Views, write_views
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import progress, say
from gddne.runtime.cutout_names import posed_name
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, locked, unwritable
from gddne.runtime.images import unpremultiply
from gddne.runtime.sources.classes import class_name


@dataclass(frozen=True)
class Captured:
    views: Path | None  # None if there are only unposed photos
    cutouts: Path | None
    sheet: Path
    frames: tuple[str, ...]  # the frame behind each view, in the order of views.h5
    left_out: dict[str, str]  # why, by frame


def capture(
    folder: Path,
    out: Path,
    settings: CaptureSettings = CaptureSettings(),  # noqa: B008 (it is frozen)
    cutouts: Path | None = None,
    mattes: Path | None = None,
    name: str | None = None,
) -> Captured:
    """Write a capture folder's views to `out`, and a contact sheet beside it.

    `cutouts` gets full-resolution cut-outs. `mattes` gets each frame's matte, and gives back those
    that the user corrected. `name` is the class, by default the folder's name.
    """
    folder, out = Path(folder), Path(out)
    cutouts, mattes = (Path(path) if path else None for path in (cutouts, mattes))
    name = class_name(name or folder.resolve().name, folder)
    settings = settings.for_folder(folder)
    origin = Origin(f"{name}/{folder.resolve().name}", digest(str(out.resolve())))
    rings = _read_folder(folder, settings, cutouts, mattes, name)
    if not cutouts and all(ring.elevation is None for ring in rings):
        cutouts = out.parent / "cutouts" / name  # they are all that such photos give
    _check_outputs(folder, out, cutouts, mattes)
    sheet = out.with_suffix(SHEET_SUFFIX)
    with _workspace(out, cutouts, mattes) as scratch:
        if cutouts:
            check_cutout_folder(cutouts, origin)
        keyed = _key_rings(folder, rings, settings, mattes, scratch, with_cutouts=bool(cutouts))
        write_sheet(sheet, keyed)
        for ring in keyed:
            check_keying(ring, sheet)
            if not settings.keep_doubtful:
                check_is_turn(ring)

        posed = [ring for ring in keyed if ring.ring.elevation is not None]
        windows = frame_rings(posed, settings.zooms) if posed else []
        views = [_views(ring, window, settings) for ring, window in zip(posed, windows)]
        azimuths = align_rings(views, settings)
        if cutouts:
            publish(cutouts, origin, _named_cutouts(keyed, windows, azimuths))
        if posed:
            rgba = np.array([unpremultiply(view) for ring in views for view in ring.on_black])
            heights = [ring.ring.elevation for ring in posed for _ in ring.kept]
            write_views(out, Views(name, rgba, np.concatenate(azimuths), np.array(heights, float)))

    captured = Captured(
        out if posed else None,
        cutouts,
        sheet,
        tuple(frame.name for ring in posed for frame in ring.kept),
        {frame.name: frame.doubt for ring in keyed for frame in ring.frames if frame.doubt},
    )
    written = " and ".join(str(path) for path in (captured.views, cutouts) if path)
    kept = sum(len(ring.kept) for ring in keyed)
    say(f"  {kept} frames in {written}, {len(captured.left_out)} left out; check {sheet}")
    if cutouts and name not in cutouts.resolve().parts[-2:]:
        say(f"  Cut-outs take their folder's name: as a source, these are the class {cutouts.name}")
    return captured


def _read_folder(
    folder: Path, settings: CaptureSettings, cutouts: Path | None, mattes: Path | None, name: str
) -> Sequence[Ring]:
    layout = read_layout(folder, settings, skip=tuple(path for path in (cutouts, mattes) if path))
    say(f"Capturing {name} from {folder}")
    for line in (*(ring.describe() for ring in layout.rings), *layout.notes):
        say(f"  {line}")
    settings.check_ring_count(sum(ring.elevation is not None for ring in layout.rings))
    for ring in layout.rings:
        check_files(ring)
    return layout.rings


def _check_outputs(folder: Path, out: Path, cutouts: Path | None, mattes: Path | None) -> None:
    if out.is_dir() or out.suffix.lower() not in (".h5", ".hdf5"):
        raise GddneError(out, "--out must name an .h5 file", "Pass, for example, --out views.h5.")
    taken = {folder.resolve()}
    for path in filter(None, (cutouts, mattes)):
        if path.resolve() in taken:
            raise GddneError(
                path, "photos, cut-outs and mattes cannot share a folder", "Give each its own."
            )
        taken.add(path.resolve())


@contextmanager
def _workspace(out: Path, *folders: Path | None) -> Iterator[Path]:
    """Lock the outputs, and lend a scratch folder whose fixed name lets a rerun clear it."""
    scratch = out.with_name(f".{out.name}.frames")
    with ExitStack() as stack:
        stack.enter_context(locked(out.with_name(f".{out.name}.lock")))
        for folder in filter(None, folders):
            stack.enter_context(locked(folder / ".gddne-capture.lock"))
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        try:
            yield scratch
        except OSError as error:
            raise unwritable(Path(error.filename or out), error) from error


def _key_rings(
    folder: Path,
    rings: Sequence[Ring],
    settings: CaptureSettings,
    mattes: Path | None,
    scratch: Path,
    with_cutouts: bool,
) -> list[KeyedRing]:
    handed, masks = MatteFolder(mattes) if mattes else None, None
    if (own := own_mattes(folder)) and not (mattes and mattes.resolve() == own.resolve()):
        masks = MatteFolder(own)
    shoots = [open_ring(folder, ring, index, settings) for index, ring in enumerate(rings)]

    def key(shoot: Shoot, keyer: Keyer | None, numbered: tuple[int, Shot]) -> Frame:
        number, shot = numbered
        photo = shot.load()
        matte = handed.own_matte(shot, photo) if handed else None
        if matte is None and masks:
            matte = masks.own_matte(shot, photo)
        if photo.shape[2] == 4:
            matte, cutout = photo[..., 3] if matte is None else matte, None
        else:
            cutout = (keyer or Keyer.untaught([photo], settings.backdrop)).key(photo)
        if matte is not None:
            cutout = as_given(photo, matte, cutout)
        if handed:
            handed.offer(shot, photo, cutout, shoot.ring.is_video)
        file = scratch / shoot.ring.label / f"{number}.png"
        if cutout and with_cutouts:
            stage_cutout(file, cutout, photo)
        return store_frame(shot, photo, cutout, matte is not None, file, settings.pixels)

    keyed = []
    for shoot, found in zip(shoots, learn_sets(shoots, settings)):
        frames = in_parallel(partial(key, shoot, found.keyer), enumerate(shoot.shots))
        bar = progress(frames, f"keying {shoot.ring.label}", total=shoot.count)
        ring = KeyedRing(shoot.ring, tuple(bar))
        keyed.append(ring if settings.keep_doubtful else review(ring, found.scenery))
    if handed:
        handed.close()
    for each in filter(None, (handed, masks)):
        if unused := sorted(set(each.theirs.values()) - each.used):
            say(
                f"  {len(unused)} mattes were not used, such as {unused[0]}: name each as its photo"
            )
    return keyed


def _views(keyed: KeyedRing, window: Window, settings: CaptureSettings) -> RingViews:
    def view(frame: Frame) -> np.ndarray:
        return window.show(frame.on_black(), frame.outline, settings.pixels)

    kept = keyed.kept
    bar = progress(in_parallel(view, kept), f"framing {keyed.ring.label}", total=len(kept))
    views = RingViews(keyed.ring, np.array(list(bar)), np.array([frame.azimuth for frame in kept]))
    if keyed.ring.is_video and not settings.turn_seconds:
        check_period(views)
    return views


def _named_cutouts(
    keyed: Sequence[KeyedRing], windows: Sequence[Window], azimuths: Sequence[np.ndarray]
) -> dict[str, Path]:
    """The staged cut-outs by their final names, brought to one scale. Unposed photos come last."""
    named: dict[str, Path] = {}
    for index, ring in enumerate(keyed):
        files = [frame.file for frame in ring.kept if frame.file]
        if ring.ring.elevation is None:
            names = [unposed_name(number, frame.name) for number, frame in enumerate(ring.kept)]
        else:
            names = [posed_name(azimuth, ring.ring.elevation) for azimuth in azimuths[index]]
            if abs(windows[index].zoom - 1) > 0.005:
                list(in_parallel(partial(rescale, factor=1 / windows[index].zoom), files))
        named.update(zip(names, files))
    return named
