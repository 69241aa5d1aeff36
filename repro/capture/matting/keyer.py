"""Learn a capture's colours from a few of its frames, then key any frame of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, resized
from gddne.repro.capture.matting.backdrop import backdrop_colour, fit_backdrop
from gddne.repro.capture.matting.colours import ColourModel, first_guess
from gddne.repro.capture.matting.cutout import Cutout, assemble, cast_shadow, cleared, soft_edge
from gddne.repro.capture.matting.mending import BLACK, mended
from gddne.repro.capture.matting.silhouette import SQUARE, Patch, candidates, the_object

SEARCH_SIDE = 160  # of the whole frame, when looking for the object
WORKING_SIDE = 256  # of the object's box, when cutting it out
ROUNDS = 2


@dataclass(frozen=True)
class Keyer:
    colour: np.ndarray  # the backdrop's, roughly
    blank: np.ndarray | None = None  # float32 RGB of the set without the object
    model: ColourModel | None = None

    @classmethod
    def untaught(cls, photos: Sequence[np.ndarray], backdrop: str = "auto") -> "Keyer":
        return cls(backdrop_colour(photos, backdrop))

    def key(self, photo: np.ndarray) -> Cutout | None:
        """The object in an RGB photo, or None if there is none."""
        wide, patch = self.find(photo)
        while patch:
            _, mask = _cut(self.model, patch)
            if not mask.any():
                break
            box = patch.box.union(Box.around(mask).placed(mask, patch.box).grown(2, wide.box))
            if box == patch.box:
                rgba = soft_edge(photo, patch, mask)
                return _with_shadow(photo, rgba, box, wide) if rgba[..., 3].any() else None
            # A part too thin to show in the search runs out of the box.
            box = box.grown(0.25 * max(box.size_wh), wide.box)
            patch = Patch.cut(photo, box, WORKING_SIDE, wide.backdrop)
        return None

    def find(self, photo: np.ndarray) -> tuple[Patch, Patch | None]:
        """The whole frame, small, and the object's box at working size."""
        frame, backdrop = Box.whole(photo), fit_backdrop(photo, self.colour, self.blank)
        wide = Patch.cut(photo, frame, SEARCH_SIDE, backdrop)
        mask = the_object(candidates(wide, self.model, rough=True), wide)
        if not mask.any():
            return wide, None
        box = Box.around(mask).placed(mask, frame)
        box = box.grown(0.12 * max(box.size_wh) + 4, frame)
        return wide, Patch.cut(photo, box, WORKING_SIDE, backdrop)


def learn_colours(
    lessons: Sequence[tuple[Keyer, np.ndarray]], each: Callable[..., Iterable[Any]] = map
) -> ColourModel | None:
    """Cut some photos out, fit the mixtures to the result, and repeat. `each` is a `map`."""
    patches = [patch for _, patch in each(lambda x: x[0].find(x[1]), lessons) if patch]
    model = None
    for _ in range(ROUNDS if patches else 0):
        cuts = list(each(partial(_cut, model), patches))
        # A cut far wider than the others has run out along the table or the room.
        widths = [Box.around(m).placed(m, p.box).size_wh[0] for p, (_, m) in zip(patches, cuts)]
        ran_out = [
            width > max(0.95 * patch.backdrop.frame.right, 1.5 * float(np.median(widths)))
            for patch, width in zip(patches, widths)
        ]
        classes = zip(*map(_sort_pixels, patches, cuts, ran_out))
        model = ColourModel.fit(*map(np.concatenate, classes))
    return model


def _cut(model: ColourModel | None, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """All that is not backdrop, and the object."""
    found = candidates(patch, model)
    return found, mended(the_object(found, patch), patch)


def _sort_pixels(
    patch: Patch, cut: tuple[np.ndarray, np.ndarray], ran_out: bool
) -> tuple[np.ndarray, ...]:
    """Points of foreground, background and shadow.

    A notch in the object teaches nothing: it may be a tyre or a stripe that the cut has missed.
    """
    found, mask = cut
    inside = cv2.erode(mask, SQUARE) > 0
    unsure = found.copy()
    if mask.any():
        cv2.fillConvexPoly(unsure, cv2.convexHull(cv2.findNonZero(mask)), 1)
    outside = cv2.dilate(unsure, SQUARE) == 0
    if ran_out:
        margin = mask.shape[1] // 6
        inside[:], outside[:], outside[:, margin:-margin] = False, True, False
    dim = patch.seen.light < -3 * patch.backdrop.light_noise
    # Nor does a grey high up beside a sharp edge: it may be a white handle.
    light = patch.seen.light
    detail = cv2.dilate(abs(light - cv2.blur(light, (5, 5))), SQUARE, iterations=4)
    calm = detail < 1 + 2 * np.median(detail[outside]) if outside.any() else outside.copy()
    calm[sum(Box.around(mask)[1::2]) // 2 :] = True
    outside &= ~dim | calm | (patch.seen.saturation > 0.15) | (patch.seen.level < BLACK)
    return patch.seen.at(inside), patch.seen.at(outside & ~dim), patch.seen.at(outside & dim)


def as_given(photo: np.ndarray, matte: np.ndarray, shadow: Cutout | None = None) -> Cutout | None:
    """A cut-out through the user's own matte. `shadow` is our keying of the same photo, if any."""
    if not matte.any():
        return None
    box = Box.around(matte).grown(2, Box.whole(photo))
    layer = None
    if shadow and shadow.shadow is not None and _agrees(shadow, matte):
        box, layer = box.union(shadow.box), np.zeros_like(matte)
        shadow.box.of(layer)[:] = shadow.shadow
        layer = box.of(layer)
    return Cutout(box, cleared(np.dstack([box.of(photo)[..., :3], box.of(matte)])), layer)


def _agrees(cutout: Cutout, matte: np.ndarray) -> bool:
    shared = np.minimum(cutout.rgba[..., 3], cutout.box.of(matte)).sum()
    return bool(shared > 0.7 * max(cutout.rgba[..., 3].sum(), matte.sum()))


def _with_shadow(photo: np.ndarray, rgba: np.ndarray, box: Box, wide: Patch) -> Cutout:
    around = box.grown(0.4 * max(box.size_wh), wide.box)
    patch = Patch.cut(photo, around, SEARCH_SIDE, wide.backdrop)
    matte = np.zeros(around.size_wh[::-1], np.uint8)
    box.moved(-around.left, -around.top).of(matte)[:] = rgba[..., 3]
    mask = (resized(matte, patch.picture.shape[1::-1]) > 64).astype(np.uint8)
    cutout = assemble(rgba, box, cast_shadow(patch, mask), around)
    guess = first_guess(patch.seen, patch.backdrop.light_noise, patch.backdrop.tint_noise)
    near = cv2.dilate(mask, SQUARE, iterations=10) > cv2.dilate(mask, SQUARE, iterations=3)
    return replace(cutout, clutter=np.count_nonzero(guess[near] > 0.5) / (near.sum() + 100))
