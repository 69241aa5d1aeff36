"""Giving every shot its matte: the user's own where there is one, and ours for the rest."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.folders import own_mattes
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.frames import Frame, MattedRing, store_frame
from gddne.repro.capture.matting.backdrop import backdrop_around
from gddne.repro.capture.matting.choose import chosen_matting
from gddne.repro.capture.matting.cutout import cutout_from_matte
from gddne.repro.capture.matting.interface import SUPPLIED, AmbiguousError, Matte, Matting
from gddne.repro.capture.matting.intrusion import MedianPicture
from gddne.repro.capture.matting.roi import ROI_MARGIN
from gddne.repro.capture.matting.shadow import with_shadow
from gddne.repro.capture.outputs.cutouts import write_layers
from gddne.repro.capture.outputs.mattes import MatteFolder
from gddne.repro.capture.outputs.page import ReviewPage
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.photos.varied import evenly

PHOTOS_TO_CLICK = 8  # of each ring, on the page that asks for a hint


def matte_rings(
    folder: Path,
    footage: Sequence[RingFootage],
    settings: CaptureSettings,
    mattes: Path | None,
    scratch: Path,
    with_cutouts: bool,
    page: ReviewPage,
    device: str,
) -> list[MattedRing]:
    """Our mattes are written to `mattes`, and the user's read from it. Cut-outs go to `scratch`."""
    corrections = MatteFolder(mattes) if mattes else None
    supplied = [corrections] if corrections else []
    if (own := own_mattes(folder)) and not (mattes and mattes.resolve() == own.resolve()):
        supplied.append(MatteFolder(own))

    def lacks_matte(each: RingFootage, shot: Shot) -> bool:
        return not any(masks.path_of(shot) for masks in supplied) and not each.brings_matte(shot)

    def frame_of(
        matting: Matting | None,
        median: MedianPicture | None,
        place: Path,
        job: tuple[Shot, Callable[[], np.ndarray]],
    ) -> Frame:
        shot, load = job
        photo = load()
        given = (masks.read(shot, photo) for masks in supplied)
        mask = next((each for each in given if each is not None), None)
        if mask is not None or photo.shape[2] == 4:
            matte = _as_supplied(photo, photo[..., 3] if mask is None else mask)
        else:
            assert matting
            matte = matting.matte(shot, photo)
        file = place / f"{shot.position}.png"
        if matte.cutout and with_cutouts:
            write_layers(file, matte.cutout, photo)
        if corrections:
            corrections.offer(shot, photo, matte.cutout)
        page.add(shot.name, photo, matte.cutout)
        return store_frame(shot, photo, matte, median, file)

    needs = [(each, [s for s in each.shots if lacks_matte(each, s)]) for each in footage]
    rings = []
    try:
        with chosen_matting(needs, settings, device) as fit:
            for index, (each, shots) in enumerate(needs):
                matting = fit(each, shots) if fit and shots else None
                is_fixed = each.ring.is_posed
                median = MedianPicture.of(matting.samples) if matting and is_fixed else None
                work = partial(frame_of, matting, median, scratch / str(index))
                frames = in_parallel(work, zip(each.shots, each.loaders()))
                bar = progress(frames, f"matting {each.ring.label}", total=len(each.shots))
                rings.append(MattedRing(each.ring, tuple(bar)))
    except AmbiguousError as error:
        raise _ask_for_hint(folder, footage, page, error) from None
    if corrections:
        corrections.close()
    for masks in supplied:
        if unused := sorted(set(masks.theirs.values()) - masks.used):
            say(
                f"  {len(unused)} mattes were not used, such as {unused[0]}: name each as its photo"
            )
    return rings


def _as_supplied(photo: np.ndarray, mask: np.ndarray) -> Matte:
    cutout = cutout_from_matte(photo, mask)
    if cutout and photo.shape[2] == 3:
        box = cutout.box.padded(ROI_MARGIN, Box.whole(photo))
        cutout = with_shadow(cutout, photo, backdrop_around(photo, box, box.crop(mask) > 127))
    return Matte(cutout, SUPPLIED)


def _ask_for_hint(
    folder: Path, footage: Sequence[RingFootage], page: ReviewPage, error: AmbiguousError
) -> GddneError:
    for each in footage[:PHOTOS_TO_CLICK]:
        shown = set(evenly(each.shots, PHOTOS_TO_CLICK))
        for shot, load in zip(each.shots, each.loaders()):
            if shot in shown:
                page.add(shot.name, load(), None)
    page.write([])
    return GddneError(
        folder,
        f"it is not clear which thing is the object: {error}",
        "Pass --point X,Y or --box X,Y,W,H for its first photo. Or click the object in"
        f" {page.path}, and put the line that it gives in {folder / 'capture.yaml'}.",
    )
