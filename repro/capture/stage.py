"""The capture stage from end to end: read the folder, matte, review, frame, align and write."""

import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from gddne.repro.capture.footage.folders import ASSUMED_NOTE, PAGE_SUFFIX, SHEET_SUFFIX
from gddne.repro.capture.footage.opening import open_footage
from gddne.repro.capture.frames import THUMBNAIL_SIDE, Frame, MattedRing
from gddne.repro.capture.full_size import FullSizeView
from gddne.repro.capture.manifest import CUTOUT_MANIFEST
from gddne.repro.capture.matte_rings import matte_rings
from gddne.repro.capture.outputs.cutouts import (
    Owner,
    check_cutout_folder,
    publish,
    rescale,
    unposed_name,
)
from gddne.repro.capture.outputs.page import ReviewPage
from gddne.repro.capture.outputs.sheet import write_sheet
from gddne.repro.capture.review import check_failure_rate, review
from gddne.repro.capture.rig.align import RingViews, align_rings, check_period
from gddne.repro.capture.rig.cameras import with_cameras
from gddne.repro.capture.rig.framing import ViewWindow, frame_rings, in_one_window
from gddne.repro.capture.rig.order import checked_turn
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.views import Views, write_views
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.classes import class_name
from gddne.runtime.console import progress, say
from gddne.runtime.cutout_names import posed_name
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, locked, unwritable
from gddne.runtime.images import resized, unpremultiply

LOCK = ".gddne-capture.lock"
SAME_ZOOM = 0.005  # cut-outs within this of the common scale are not resized


@dataclass(frozen=True)
class Captured:
    views: Path | None  # None if the footage holds no turn
    cutouts: Path | None
    sheet: Path
    frames: tuple[str, ...]  # the frame behind each view, in the order of views.h5
    left_out: dict[str, str]  # why, by frame
    page: Path


def capture(
    folder: Path,
    out: Path,
    settings: CaptureSettings = CaptureSettings(),  # noqa: B008 (it is frozen)
    cutouts: Path | None = None,
    mattes: Path | None = None,
    name: str | None = None,
    device: str = "auto",
) -> Captured:
    """Write a capture folder's views to `out`, and beside it a page that shows every matte.

    `cutouts` gets full-resolution cut-outs. `mattes` gets each frame's matte; those that the user
    corrects there are used. `name` is the class, by default the folder's name. `device` runs SAM.
    """
    folder, out = Path(folder), Path(out)
    cutouts, mattes = (Path(path) if path else None for path in (cutouts, mattes))
    name = class_name(name or folder.resolve().name, folder)
    if name == unicodedata.normalize("NFC", (above := folder.absolute().parent).name):
        settings = settings.for_all_in(above, has_own_footage=True)  # `folder` is one of its sides
    settings = settings.for_folder(folder)
    settings.check_hint()
    _check_outputs(folder, out, cutouts, mattes)
    owner = Owner(f"{name}/{folder.resolve().name}", digest(str(out.resolve())))
    with _workspace(out, cutouts, mattes) as scratch, ExitStack() as later:
        if cutouts:
            check_cutout_folder(cutouts, owner)
        say(f"Capturing {name} from {folder}")
        # Footage that proves to hold no turn gives only cut-outs, so they need a place.
        spare = out.parent / "cutouts" / name
        ours = [cutouts, mattes, spare.parent if (spare / CUTOUT_MANIFEST).exists() else None]
        footage = open_footage(folder, settings, skip=[path for path in ours if path])
        sheet = out.with_suffix(SHEET_SUFFIX)
        page = ReviewPage(out.with_suffix(PAGE_SUFFIX), name, footage)
        has_turn = any(each.ring.is_posed and each.ring.stated for each in footage)
        with_cutouts = bool(cutouts) or not has_turn
        rings = matte_rings(folder, footage, settings, mattes, scratch, with_cutouts, page, device)
        try:
            rings = [_reviewed(each, settings) for each in rings]
        finally:
            write_sheet(sheet, rings)
            page.write(rings)
        check_failure_rate(rings, page.path)

        every, rings = rings, [each for each in rings if each.kept]
        posed = [each for each in rings if each.ring.is_posed]
        windows = frame_rings(posed, settings.zooms) if posed else []
        views = [_views(ring, window, settings) for ring, window in zip(posed, windows)]
        azimuths = align_rings(views, settings)
        if not cutouts and not posed:
            cutouts = spare
            later.enter_context(locked(cutouts / LOCK))
        if posed:
            fitted = with_cameras(_joined(name, views, azimuths))
            azimuths = np.split(fitted.azimuth, np.cumsum([len(each) for each in azimuths]))
        if cutouts:
            publish(cutouts, owner, _named_cutouts(rings, windows, azimuths))
        if posed:
            write_views(out, fitted)

    frames = tuple(frame.name for each in posed for frame in each.kept)
    left_out = {f.name: str(f.doubt) for each in every for f in each.frames if f.doubt}
    written = " and ".join(str(path) for path in (out if posed else None, cutouts) if path)
    kept = sum(len(each.kept) for each in rings)
    say(f"  {kept} frames in {written}, {len(left_out)} left out; check {page.path}")
    if cutouts and name not in cutouts.resolve().parts[-2:]:
        say(f"  Cut-outs take their folder's name: as a source, these are the class {cutouts.name}")
    return Captured(out if posed else None, cutouts, sheet, frames, left_out, page.path)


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
            stack.enter_context(locked(folder / LOCK))
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        try:
            yield scratch
        except OSError as error:
            raise unwritable(Path(error.filename or out), error) from error


def _reviewed(matted: MattedRing, settings: CaptureSettings) -> MattedRing:
    ring, found = matted.ring, matted.found
    try:
        if ring.is_posed and ring.is_video and found and not settings.turn_seconds:
            azimuths = np.array([frame.azimuth for frame in found])
            check_period(RingViews(ring, in_one_window(found, THUMBNAIL_SIDE), azimuths))
        if not settings.keep_doubtful:
            matted = checked_turn(matted)
    except GddneError as fault:
        matted = replace(matted, ring=ring.unposed(fault))
    return matted if settings.keep_doubtful else review(matted)


def _views(matted: MattedRing, window: ViewWindow, settings: CaptureSettings) -> RingViews:
    def view(frame: Frame) -> tuple[np.ndarray, FullSizeView]:
        shown = window.show(frame.on_black(), frame.box)
        return resized(shown, (settings.pixels,) * 2), FullSizeView.of(shown)

    ring, kept = matted.ring, matted.kept
    bar = progress(in_parallel(view, kept), f"framing {ring.label}", total=len(kept))
    if not ring.stated:
        say(f"  {ring.label}: one even turn; {ASSUMED_NOTE}")
    small, full_size = zip(*bar)
    return RingViews(ring, np.array(small), np.array([frame.azimuth for frame in kept]), full_size)


def _joined(name: str, rings: Sequence[RingViews], azimuths: Sequence[np.ndarray]) -> Views:
    rgba = np.array([unpremultiply(view) for ring in rings for view in ring.on_black])
    heights = np.array([each.ring.elevation for each in rings for _ in each.azimuth], float)
    full_size = tuple(view for ring in rings for view in ring.full_size)
    return Views(name, rgba, np.concatenate(azimuths), heights, full_size)


def _named_cutouts(
    rings: Sequence[MattedRing], windows: Sequence[ViewWindow], azimuths: Sequence[np.ndarray]
) -> dict[str, Path]:
    """The scratch cut-outs by their final names. Those of the turns are brought to one scale."""
    named: dict[str, Path] = {}
    for matted, window, turn in zip((r for r in rings if r.ring.is_posed), windows, azimuths):
        files = [frame.file for frame in matted.kept if frame.file]
        if abs(window.zoom - 1) > SAME_ZOOM:
            list(in_parallel(partial(rescale, factor=1 / window.zoom), files))
        elevation = matted.ring.elevation or 0
        named.update(zip((posed_name(azimuth, elevation) for azimuth in turn), files))
    loose = [frame for each in rings if not each.ring.is_posed for frame in each.kept]
    return named | {unposed_name(n, f.name): f.file for n, f in enumerate(loose) if f.file}
