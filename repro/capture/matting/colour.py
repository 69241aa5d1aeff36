"""Matting by colour alone, after Sapp, Saxena and Ng: for one thing before a plain backdrop."""

from collections.abc import Sequence

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.imaging import local_range
from gddne.repro.capture.masks import (
    SMALLEST_PART,
    border_of,
    connected_to,
    dilated,
    eroded,
    hull_of,
    morph_opened,
    outline_of,
    resized_mask,
    share_of,
    without_specks,
)
from gddne.repro.capture.matting.backdrop import backdrop_colour, fit_backdrop
from gddne.repro.capture.matting.cues import find_cues
from gddne.repro.capture.matting.cutout import soft_edge
from gddne.repro.capture.matting.difference import LIKELY
from gddne.repro.capture.matting.gaps import (
    BARE,
    COLOURED,
    MOST_SOLID_IN_A_GAP,
    shows_screen,
    thin_walled,
    without_print_holes,
)
from gddne.repro.capture.matting.interface import BY_COLOUR, Doubt, Matte
from gddne.repro.capture.matting.mixtures import ColourModel
from gddne.repro.capture.matting.roi import OUTLINE_COST_ALONE, Roi, learn_colours
from gddne.repro.capture.matting.shadow import with_shadow
from gddne.repro.capture.matting.supports import support_under
from gddne.repro.capture.workers import in_parallel

COLOUR_SAMPLES, COLOUR_ROUNDS = 12, 2
SEARCH_SIDE = 160  # of the whole photo, when looking for the object
COLOUR_SIDE = 256  # of the object's box. At a finer size, a blurred edge would count as the object
COLOUR_MARGIN = 0.12
MOST_CLUTTER = 0.15  # share of the object's surroundings that is neither bare nor shaded
CLUTTER_PIXELS = 6, 24  # the surroundings lie between these distances from the mask
STRAY_PIXELS = 4, 7  # an edge that leads away from the outline starts between these
MOST_STRAY_EDGES = 0.3  # area of the sharp edges that lead away from the outline, over its length
SHARP = 0.9  # of the outline's sharpness
LEAST_STEP = 8  # times the backdrop's noise
LEAST_WITH_DISC = 0.25  # share of the photos
OFF_CENTRE_PENALTY = 3  # in log area, for a piece that lies at the picture's edge or along it


class ColourMatting:
    def __init__(
        self, backdrop: str, disc: str, footage: RingFootage, shots: Sequence[Shot]
    ) -> None:
        """Learn a ring's colours from some of its photos. `backdrop` and `disc` are the flags."""
        self.samples = photos = list(footage.samples(shots, COLOUR_SAMPLES).values())
        self.colour, self.blank = backdrop_colour(photos, backdrop), footage.blank
        self.model: ColourModel | None = None
        rois = [roi for roi in in_parallel(self._find, photos) if roi]
        for _ in range(COLOUR_ROUNDS):
            self.model = learn_colours(in_parallel(self._example, rois))
        may_have_disc = footage.ring.is_posed and disc != "no" and bool(rois)
        self.holds_disc = may_have_disc and self._has_disc(photos, disc == "yes")

    def _find(self, photo: np.ndarray) -> Roi | None:
        bounds = Box.whole(photo)
        backdrop = fit_backdrop(photo, bounds, self.colour, self.blank)
        wide = Roi.of(photo, bounds, backdrop, SEARCH_SIDE)
        mask = _central(cv2.blur(wide.evidence(self.model), (3, 3)) > 0)
        if not mask.any():
            return None
        box = Box.around(mask).to_photo(mask, bounds).padded(COLOUR_MARGIN, bounds)
        return Roi.of(photo, box, backdrop, COLOUR_SIDE)

    def _example(self, roi: Roi) -> tuple[Roi, np.ndarray, np.ndarray]:
        """What is surely object, and surely not. A notch is neither: it may be a missed stripe."""
        mask = self._cut(roi)
        hull, bare = hull_of(mask) if mask.any() else mask, roi.diff.strength < BARE
        gaps = thin_walled(bare & hull, mask & ~bare, MOST_SOLID_IN_A_GAP)
        return roi, eroded(mask) & ~dilated(gaps), ~dilated(hull) | gaps

    def _has_disc(self, photos: Sequence[np.ndarray], is_expected: bool) -> bool:
        """Colour cannot part a disc from the object, but it can tell that it has kept one."""

        def shows_one(photo: np.ndarray) -> bool:
            if not (roi := self._find(photo)):
                return False
            cues = find_cues(photo, photos, roi.box)
            mask = resized_mask(self._cut(roi), cues.detail.shape[::-1])
            if not (moving := without_specks(dilated(cues.moving & mask, 2))).any():
                return False
            turning, top = Box.around(moving)._replace(top=0), np.zeros_like(mask)
            turning.crop(top)[:] = turning.crop(mask)
            return support_under(top, morph_opened(mask, 3), cues, is_expected) is not None

        return sum(in_parallel(shows_one, photos)) > LEAST_WITH_DISC * len(photos)

    def matte(self, _: Shot, photo: np.ndarray) -> Matte:
        roi, bounds = self._find(photo), Box.whole(photo)
        while roi and (mask := self._cut(roi)).any():
            close, adjoining = (dilated(mask, pixels) for pixels in STRAY_PIXELS)
            stray = connected_to(_sharp_edges(roi, mask) & ~close, adjoining)
            inner, outer = (dilated(mask, pixels) for pixels in CLUTTER_PIXELS)
            clutter = share_of(roi.heuristic > LIKELY, outer & ~inner)
            checks = {
                Doubt.BUSY_BACKDROP: clutter / MOST_CLUTTER,
                Doubt.PART_MISSING: stray.sum() / outline_of(mask).sum() / MOST_STRAY_EDGES,
                Doubt.HOLDS_DISC: 2.0 * self.holds_disc,
            }
            reach = Box.around(mask | stray).to_photo(mask, roi.box).grown(2, bounds)
            box = roi.box.union(reach)
            if box != roi.box:  # the search missed a thin or pale part
                box = box.padded(2 * COLOUR_MARGIN, bounds)
                roi = Roi.of(photo, box, roi.backdrop, COLOUR_SIDE)
            elif cutout := soft_edge(photo, roi, mask):
                return Matte(with_shadow(cutout, photo, roi.backdrop), BY_COLOUR, checks)
            else:
                break
        return Matte(None, BY_COLOUR)

    def _cut(self, roi: Roi) -> np.ndarray:
        mask = _central(roi.cut(roi.evidence(self.model), OUTLINE_COST_ALONE))
        return without_print_holes(mask, shows_screen(roi))


def _sharp_edges(roi: Roi, mask: np.ndarray) -> np.ndarray:
    """Edges about as sharp as the outline. Only on grey, where a part may pass for a shadow."""
    level = cv2.blur(roi.diff.strength, (3, 3))
    step, slope = local_range(level, pixels=1), local_range(level, pixels=4)
    step[roi.diff.saturation > COLOURED] = 0
    sharpness = step / (slope + 1)
    is_sharp = sharpness > SHARP * np.median(sharpness[outline_of(mask)])
    return is_sharp & (step > LEAST_STEP * roi.backdrop.light_noise)


def _central(mask: np.ndarray) -> np.ndarray:
    """The large piece near the middle, and those close to it: no watermark, and no room."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count < 3:
        return mask
    area, at_edge = stats[:, cv2.CC_STAT_AREA], np.bincount(border_of(labels), minlength=count)
    off_centre = ((2 * centres / mask.shape[::-1] - 1) ** 2).sum(1)
    score = area * np.exp(-OFF_CENTRE_PENALTY * (off_centre + at_edge / np.sqrt(area + 1)))
    main = 1 + int(score[1:].argmax())
    distance = cv2.distanceTransform((labels != main).view(np.uint8), cv2.DIST_L2, 3)
    near = np.bincount(labels[distance < COLOUR_MARGIN * np.sqrt(area[main])], minlength=count) > 0
    wanted = near & (at_edge == 0) & (area > SMALLEST_PART * area[main])
    wanted[0], wanted[main] = False, True
    return wanted[labels]
