"""Judging matted frames: which to leave out, and when the whole capture has failed."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box
from gddne.repro.capture.frames import Frame, MattedRing
from gddne.repro.capture.masks import MOST_CONTACT_IF_CROPPED, fits_closely, iou
from gddne.repro.capture.matting.interface import BY_COLOUR, Doubt
from gddne.repro.capture.rig.framing import in_one_window
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

MOST_LEFT_OUT = 1 / 3
MOST_MATTE_CONTACT = 0.05  # length along the photo's edge, over the root of the area
LEAST_SHARPNESS = 0.35  # of the ring's median
LEAST_SWEEP_SYMMETRY = 0.75
LEAST_ODD_AREA = 0.04  # of the object's area; less is never odd
LEAST_INTRUSION = 0.03  # likewise
# A frame stands out if it exceeds those two by so many times its ring's upper quartile.
ODD_QUARTILES, INTRUSION_QUARTILES = 4, 3
ODD_PER_RADIAN = 1 / 8  # of the object's area, by which turning may change it besides
LEAST_CROPPED = 0.7  # share of the photos that fit the object, if they were cropped to it
WIDEST_GAP_DEGREES = 31  # between the frames of a turn whose symmetry is judged
SWEPT_ALPHA = 25  # mean over a turn, of a pixel that the object passes through
FEWEST_NEIGHBOURS = 8  # frames in a ring, for them to be compared with each other
REVIEW_SIDE = 64
# These say that a photo is of no use, and nothing against the mattes of the others.
FAULTS_OF_THE_PHOTO = {Doubt.NO_OBJECT, Doubt.REPEAT, Doubt.CUT_OFF, Doubt.BLURRED}
ADD_CONTRAST = "Shoot it before a backdrop that it stands out from, or mark all of it with --box"
USE_SAM = "Leave out --matting colour, or shoot before a plain backdrop"
DOUBT_REMEDIES = {
    Doubt.NO_OBJECT: ADD_CONTRAST,
    Doubt.CUT_OFF: "Keep the whole object in the frame",
    Doubt.BLURRED: "Add light, move more slowly, and lock the focus",
    Doubt.UNSURE_OUTLINE: ADD_CONTRAST,
    Doubt.PART_MISSING: ADD_CONTRAST,
    Doubt.TOUCHED: "Keep hands and other things away from it while it turns",
    Doubt.BUSY_BACKDROP: f"{USE_SAM}, or add a blank shot",
    Doubt.HOLDS_DISC: f"{USE_SAM}. If the round base is a part of it, pass --disc no",
    Doubt.LOPSIDED: f"{USE_SAM}, with the camera level",
    Doubt.ODD_MATTE: ADD_CONTRAST,
}


def review(matted: MattedRing) -> MattedRing:
    """Leave out the frames that fail a check. The user's own mattes are never doubted."""
    found = matted.kept
    if not found:
        return matted
    cropped = bool(np.mean([fits_closely(f.box, f.size_wh) for f in found]) > LEAST_CROPPED)
    contact, sharpness, intrusion = np.transpose(
        [(f.contact, f.sharpness, f.intrusion) for f in found]
    )
    measures = {
        Doubt.CUT_OFF: contact / (MOST_CONTACT_IF_CROPPED if cropped else MOST_MATTE_CONTACT),
        Doubt.BLURRED: LEAST_SHARPNESS * np.median(sharpness) / np.maximum(sharpness, 1e-3),
    }
    if matted.ring.is_posed and len(found) >= FEWEST_NEIGHBOURS:
        usual = INTRUSION_QUARTILES * np.percentile(intrusion, 75)
        measures[Doubt.TOUCHED] = intrusion / (LEAST_INTRUSION + usual)
        measures[Doubt.ODD_MATTE] = _odd_mattes(found, cropped)
        if found[0].method == BY_COLOUR:
            whole = [frame for frame, cut in zip(found, measures[Doubt.CUT_OFF]) if cut <= 1]
            measures[Doubt.LOPSIDED] = np.full(len(found), _lopsidedness(whole or found))
    reviewed = {}
    for index, frame in enumerate(found):
        checks = frame.checks | {
            doubt: max(float(each[index]), frame.checks.get(doubt, 0))
            for doubt, each in measures.items()
        }
        doubt = next((doubt for doubt in Doubt if checks.get(doubt, 0) > 1), None)
        if not frame.is_supplied:
            reviewed[frame.name] = replace(frame, checks=checks, doubt=doubt)
    return replace(matted, frames=tuple(reviewed.get(f.name, f) for f in matted.frames))


def check_failure_rate(rings: list[MattedRing], page: Path) -> None:
    """Fail if a turn has wide gaps, or if so many mattes are wrong that the rest may be too."""
    # Photos from scattered poses make many small rings, of which one may be lost.
    groups = defaultdict(list)
    for each in rings:
        is_small = each.ring.is_posed and len(each.frames) < FEWEST_NEIGHBOURS
        groups[None if is_small else each.ring].append(each)
    for group in groups.values():
        ring, frames = group[0].ring, [frame for each in group for frame in each.frames]
        doubts = Counter(frame.doubt for frame in frames if frame.doubt)
        excused = 0 if ring.is_posed else sum(doubts[doubt] for doubt in FAULTS_OF_THE_PHOTO)
        is_gone = doubts.total() == len(frames)
        if is_gone or doubts.total() - excused > MOST_LEFT_OUT * (len(frames) - excused):
            commonest = max(DOUBT_REMEDIES, key=doubts.__getitem__)
            raise GddneError(
                ring.path,
                f"matting failed in {doubts.total()} of {len(frames)} frames"
                f" (mostly: {commonest}); see {page}",
                f"{DOUBT_REMEDIES[commonest]}. Or correct the mattes that `repro capture --mattes`"
                " writes. If the page looks right, pass --keep-doubtful.",
            )


def _lopsidedness(frames: list[Frame]) -> float:
    """A full turn's sweep is its own mirror image, unless it holds a piece of the set."""
    azimuths = np.sort([frame.azimuth or 0 for frame in frames])
    if np.diff(azimuths, append=azimuths[0] + 360).max() > WIDEST_GAP_DEGREES:
        return 0.0
    sweep = in_one_window(frames, REVIEW_SIDE)[..., 3].mean(0) > SWEPT_ALPHA
    # Between wide steps, a thin part leaves gaps like those between a gear's teeth.
    step = round(np.pi * REVIEW_SIDE / len(frames)) | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (step, step))
    sweep = cv2.morphologyEx(np.pad(sweep, step).view(np.uint8), cv2.MORPH_CLOSE, disc) > 0
    sweep = Box.around(sweep).crop(sweep)
    return (1 - iou(sweep, sweep[:, ::-1])) / (1 - LEAST_SWEEP_SYMMETRY)


def _odd_mattes(frames: list[Frame], cropped: bool) -> np.ndarray:
    """The area in which each matte differs from both its neighbours, over the limit for that."""
    # Photos cropped to fit have no common scale, so only their shapes compare.
    if cropped:
        views = np.array([resized(frame.thumbnail, (REVIEW_SIDE, REVIEW_SIDE)) for frame in frames])
    else:
        views = in_one_window(frames, REVIEW_SIDE)
    masks = (views[..., 3] > 127).astype(np.uint8)
    area = max(np.median(masks.sum((1, 2))), 1)
    odd = np.zeros(len(masks))
    for reach in {1, len(masks) // 36 + 1}:  # neighbours 10 degrees off see a hand that lingers
        step = 2 * np.pi * reach / len(masks)
        # Turning alone can narrow a flat object by the sine of the step, and widen it much less.
        narrower, wider = (
            np.ones((3, 2 * round(REVIEW_SIDE / 2 * share) + 3), np.uint8)
            for share in (np.sin(step), 1 - np.cos(step))
        )
        odd_area = np.zeros(len(masks))
        for index, mask in enumerate(masks):
            before, after = masks[index - reach], masks[(index + reach) % len(masks)]
            extra = mask > cv2.dilate(before | after, wider)
            missing = mask < cv2.erode(before & after, narrower)
            odd_area[index] = (extra.sum() + missing.sum()) / area
        limit = LEAST_ODD_AREA + ODD_QUARTILES * np.percentile(odd_area, 75) + ODD_PER_RADIAN * step
        odd = np.maximum(odd, odd_area / limit)
    return odd
