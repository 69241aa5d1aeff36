"""The way of matting that the settings ask for, with the object found or the user's hint taken."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.matting.colour import ColourMatting
from gddne.repro.capture.matting.interface import FitMatting
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.workers import thread_count
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

PHOTOS_TO_COMPARE = 12
CLEAREST_ELEVATION = 20  # degrees; from here a disc shows as an ellipse under the object

Needs = Sequence[tuple[RingFootage, Sequence[Shot]]]  # each ring, with its shots that lack a matte


@contextmanager
def chosen_matting(
    needs: Needs, settings: CaptureSettings, device: str
) -> Iterator[FitMatting | None]:
    """None if no shot lacks a matte. Raises `AmbiguousError` if it cannot find the object."""
    if not any(shots for _, shots in needs):
        yield None
        return
    if settings.matting == "colour":
        yield partial(ColourMatting, settings.backdrop, settings.disc)
        return
    hint = _hint([footage for footage, _ in needs], settings)

    # These bring torch, which takes seconds to import.
    from gddne.repro.capture.matting.learned import LearnedMatting
    from gddne.repro.capture.matting.reference import find_reference, hinted_reference
    from gddne.repro.capture.matting.sam import load_sam
    from gddne.repro.devices import cores_shared_by

    sam = load_sam(settings.matting_weights, device)
    with cores_shared_by(thread_count()):
        if hint:
            reference = hinted_reference(sam, *hint, settings.disc)
        else:
            footage, shots = min((need for need in needs if need[1]), key=_search_order)
            photos = list(footage.samples(shots, PHOTOS_TO_COMPARE).values())
            reference = find_reference(sam, photos, settings.disc)
        if reference.on_support:
            say("  leaving out the disc, stand or mat under it (--disc no keeps that)")
        yield partial(LearnedMatting, sam, reference, every_frame=settings.matting == "learned")


def _search_order(need: tuple[RingFootage, Sequence[Shot]]) -> tuple[int, float]:
    """Least for the ring in which the object is best looked for."""
    footage, shots = need
    elevation = footage.ring.elevation
    tilt = 90 if elevation is None else abs(elevation - CLEAREST_ELEVATION)
    return -min(len(shots), PHOTOS_TO_COMPARE // 2), tilt


def _hint(
    footage: Sequence[RingFootage], settings: CaptureSettings
) -> tuple[list[np.ndarray], Box] | None:
    """The hint's photo with others of its ring, and the box in it. A point is a box of no size."""
    if not (given := settings.box or settings.point):
        return None
    for each in footage:
        if found := each.photo(settings.hint_photo):
            break
    else:
        cause = f"the capture has no photo {settings.hint_photo!r}"
        raise GddneError("--hint-photo", cause, "Name it as the capture's page does.")
    (shot, photo), (x, y, width, height) = found, (*given, 0, 0)[:4]
    if x + width / 2 >= photo.shape[1] or y + height / 2 >= photo.shape[0]:
        cause = "it lies outside {}, which is {}x{}".format(shot.name, *photo.shape[1::-1])
        raise GddneError("--box" if settings.box else "--point", cause, "Give it in pixels.")
    bounds = Box.whole(photo)
    box = Box(*map(round, (x, y, x + width, y + height))).grown(0, bounds)
    if not each.ring.is_posed:
        return [photo], box
    others = list(each.samples(each.shots, PHOTOS_TO_COMPARE).values())
    photo = resized(photo, others[0].shape[1::-1])
    return [photo, *others], box.to_picture(photo, bounds)
