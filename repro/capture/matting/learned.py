"""Matting with SAM, which tells what is the object, and colour, which tells where it ends."""

from bisect import bisect
from collections.abc import Sequence
from functools import partial

import numpy as np

from gddne.repro.capture.boxes import Box, normalised, to_pixels, union_of
from gddne.repro.capture.footage.shots import RingFootage, Shot
from gddne.repro.capture.masks import (
    SMALLEST_PART,
    along_border,
    connected_to,
    dilated,
    eroded,
    holes_filled,
    iou,
    morph_opened,
    without_specks,
)
from gddne.repro.capture.matting.backdrop import backdrop_around
from gddne.repro.capture.matting.cutout import soft_edge
from gddne.repro.capture.matting.gaps import BARE, STRONG, bare_gaps, without_print_holes
from gddne.repro.capture.matting.interface import BY_SAM, PROPAGATED, Doubt, Matte
from gddne.repro.capture.matting.propagation import SURE, Keyframe, propagate
from gddne.repro.capture.matting.reference import Reference
from gddne.repro.capture.matting.roi import OUTLINE_COST_WITH_PRIOR, ROI_MARGIN, Roi, learn_colours
from gddne.repro.capture.matting.sam import Sam
from gddne.repro.capture.matting.shadow import with_shadow
from gddne.repro.capture.matting.tracking import TrackedMask, track_object
from gddne.repro.capture.workers import in_parallel
from gddne.runtime.console import progress
from gddne.runtime.images import resized
from gddne.runtime.photos.varied import evenly

KEYFRAMES = 24  # of each ring: one every 15 degrees
FIRST_KEYFRAMES = 4  # that show where in its photos a ring has the object
MOST_EXAMPLES = 12  # that the colours are learned from
WHOLE_PHOTO = np.array([0.0, 0, 1, 1])
ROUGH_SIZE = 64, 64  # of the mask that keeps the object out of the backdrop's colour
SURROUNDING_PIXELS, SURROUNDING_QUANTILE = 12, 0.98  # of what a hole may show
LEAST_QUALITY = 0.85  # the IoU that SAM expects, or that it has with colour
MOST_CHANGED = 0.02  # share of a propagated mask that colour may overturn where that is sure
SAM_WEIGHT = 1.5  # of its log-odds, beside colour's
SAM_BIAS = 1.0  # log-odds; the masks that SAM draws from memory run a little small
MOST_BEYOND = 0.03  # length of a mask along its region's edge, over the root of its area
MOST_MISSING = 0.1  # of its area, that may adjoin a mask and have its colours


class LearnedMatting:
    def __init__(
        self,
        sam: Sam,
        reference: Reference,
        footage: RingFootage,
        shots: Sequence[Shot],
        every_frame: bool,
    ) -> None:
        """Track the object in a ring's keyframes, and learn its colours from those."""
        self.track_object, self.every_frame = partial(track_object, sam, reference), every_frame
        # Where the object lay in one loose photo, another thing may lie in the next.
        is_fixed = footage.ring.is_posed
        self.extent = reference.extent if is_fixed else WHOLE_PHOTO  # where to look for the object
        self.is_smooth = is_fixed or footage.ring.is_video  # it moves little from frame to frame
        self.keyframes: list[Keyframe] = []
        samples = footage.samples(shots, KEYFRAMES)
        first = evenly(samples, FIRST_KEYFRAMES)
        with progress(None, f"finding it in {footage.ring.label}", total=len(samples)) as bar:
            for wave in (first, [position for position in samples if position not in first]):
                look = partial(self.track_object, guess=self.extent)
                for position, tracked in zip(wave, in_parallel(look, map(samples.get, wave))):
                    bar.update()
                    if tracked:
                        self.keyframes.append(Keyframe(position, samples[position], tracked))
                if is_fixed and self.keyframes:
                    self.extent = union_of([keyframe.tracked.extent for keyframe in self.keyframes])
        self.keyframes.sort(key=lambda keyframe: keyframe.position)
        self.samples, self.blank = list(samples.values()), footage.blank
        examples = evenly(self.keyframes, MOST_EXAMPLES)
        self.model = learn_colours(in_parallel(self._example, examples))

    def _example(self, keyframe: Keyframe) -> tuple[Roi, np.ndarray, np.ndarray]:
        roi, prior = self._roi_and_prior(keyframe.photo, keyframe.tracked)
        inside = roi.cut(roi.evidence(None) + prior, OUTLINE_COST_WITH_PRIOR) | (prior > SURE)
        return roi, inside, ~inside

    def matte(self, shot: Shot, photo: np.ndarray) -> Matte:
        after = bisect(self.keyframes, shot.position, key=lambda keyframe: keyframe.position)
        count = len(self.keyframes)
        near = [self.keyframes[index % count] for index in (after - 1, after) if count]
        if near and near[0].position == shot.position:
            return self._from_sam(photo, near[0].tracked)
        if near and not self.every_frame and (matte := self._between(photo, near)):
            return matte
        guess = union_of([each.tracked.extent for each in near if self.is_smooth] or [self.extent])
        return self._from_sam(photo, self.track_object(photo, guess))

    def _between(self, photo: np.ndarray, near: list[Keyframe]) -> Matte | None:
        """The matte that optical flow carries from two keyframes, if colour bears it out."""
        are_sure = all(keyframe.tracked.prediction.quality > LEAST_QUALITY for keyframe in near)
        if not are_sure or not (carried := propagate(photo, near)):
            return None
        box, prior = carried
        roi = Roi.of(photo, box, backdrop_around(photo, box, prior > 0, self.blank))
        prior = _with_gaps(roi, resized(prior, roi.size_wh))
        matte, mask = self._finish(photo, roi, prior, PROPAGATED, quality=1.0)
        changed = eroded(np.where(mask, prior < -SURE, prior > SURE))
        is_right = np.count_nonzero(changed) < MOST_CHANGED * np.count_nonzero(mask)
        return matte if is_right and max(matte.checks.values(), default=1) < 1 else None

    def _from_sam(self, photo: np.ndarray, tracked: TrackedMask | None) -> Matte:
        if not tracked:
            return Matte(None, BY_SAM)
        roi, prior = self._roi_and_prior(photo, tracked)
        return self._finish(photo, roi, prior, BY_SAM, tracked.prediction.quality)[0]

    def _roi_and_prior(self, photo: np.ndarray, tracked: TrackedMask) -> tuple[Roi, np.ndarray]:
        box = to_pixels(tracked.extent, photo).padded(ROI_MARGIN, Box.whole(photo))
        region = normalised(box, photo)
        rough = tracked.logits(region, ROUGH_SIZE) > 0
        roi = Roi.of(photo, box, backdrop_around(photo, box, rough, self.blank))
        return roi, _with_gaps(roi, tracked.logits(region, roi.size_wh))

    def _finish(
        self, photo: np.ndarray, roi: Roi, prior: np.ndarray, method: str, quality: float
    ) -> tuple[Matte, np.ndarray]:
        colour = roi.evidence(self.model)
        mask = roi.cut(colour + SAM_WEIGHT * (prior + SAM_BIAS), OUTLINE_COST_WITH_PRIOR)
        mask = without_specks(connected_to(mask, prior > 0), SMALLEST_PART)
        around = dilated(mask, SURROUNDING_PIXELS) & ~dilated(holes_filled(mask), 3)
        if around.any():  # a hole shows what lies around the object, be that paper, shade or a room
            most = np.quantile(roi.diff.strength[around], SURROUNDING_QUANTILE) + BARE
            mask = without_print_holes(mask, roi.diff.strength < most)
        cutout = soft_edge(photo, roi, mask) if mask.any() else None
        if not cutout:
            return Matte(None, method), mask
        area = np.count_nonzero(mask)
        agreement = max(quality, iou(dilated(colour > 0, 2), dilated(mask, 2)))
        beside = morph_opened((colour > 1) & ~dilated(mask, 2), 2)
        attached = connected_to(beside, dilated(mask, pixels=5))
        missing = attached & ~connected_to(attached, along_border(mask, 2))
        sides = zip((mask[:, 0], mask[0], mask[:, -1], mask[-1]), roi.box, Box.whole(photo))
        beyond = sum(side.sum() for side, at, end in sides if at != end)  # far past SAM's mask
        checks = {
            Doubt.TOUCHED: beyond / np.sqrt(area) / MOST_BEYOND,
            Doubt.UNSURE_OUTLINE: (1 - agreement) / (1 - LEAST_QUALITY),
            Doubt.PART_MISSING: np.count_nonzero(missing) / area / MOST_MISSING,
        }
        cutout = with_shadow(cutout, photo, roi.backdrop)
        return Matte(cutout, method, checks), mask


def _with_gaps(roi: Roi, prior: np.ndarray) -> np.ndarray:
    """In and beside bare gaps, SAM's log-odds give way to colour."""
    gaps = bare_gaps(roi, prior > 0)
    faint = dilated(gaps, 3) & (roi.diff.strength < STRONG)
    return np.where(faint, np.minimum(prior, -SURE * gaps), prior).astype(np.float32)
