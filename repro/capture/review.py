"""Judging keyed frames: which to leave out, and when the whole capture has failed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.boxes import Box, resized
from gddne.repro.capture.frames import Frame, KeyedRing
from gddne.repro.capture.matting.scenery import Kind, Scenery
from gddne.repro.capture.rig.framing import in_one_window, sweep_of
from gddne.runtime.errors import GddneError

MOST_DOUBTFUL = 1 / 3
LEAST_SYMMETRY = 0.75
MOST_CLUTTER = 0.15
SIDE = 64
REMEDIES = {
    "no object": "Use a plain backdrop of a colour that the object lacks, or pass --backdrop",
    "busy backdrop": "Shoot before a plain backdrop, or add a blank shot",
    "cut off": "Keep the whole object in the frame, with plain backdrop all around it",
    "blurred": "Add light, turn more slowly, and lock the focus",
    "misses what moves": "Keep the camera and all but the object still, before a plain backdrop",
    "lopsided": "Hold the camera level, soften the light, and clear the space around the object",
    "odd matte": "Use a plain backdrop of a colour that the object lacks, or add a blank shot",
}


def review(keyed: KeyedRing, scenery: Scenery) -> KeyedRing:
    """Mark the doubtful frames. The user's own mattes are never doubted."""
    found = [frame for frame in keyed.frames if frame.file]
    if not found:
        return keyed
    posed = keyed.ring.elevation is not None
    cropped = scenery.kind is Kind.NOTHING and _cropped_to_fit(found)
    sharp = np.median([frame.sharpness for frame in found])
    odd = _odd_mattes(found, cropped) if posed and len(found) >= 8 else np.zeros(len(found), bool)
    astray = scenery.moving is not None and _covered(scenery.moving, found) < 0.45
    lopsided = posed and _symmetry(found) < LEAST_SYMMETRY
    doubts = {}
    for frame, is_odd in zip(found, odd):
        if frame.contact > (1.5 if cropped else 0.05):
            doubts[frame.name] = "cut off"
        elif frame.clutter > MOST_CLUTTER:
            doubts[frame.name] = "busy backdrop"
        elif frame.sharpness < 0.35 * sharp:
            doubts[frame.name] = "blurred"
        elif astray:
            doubts[frame.name] = "misses what moves"
        elif lopsided:
            doubts[frame.name] = "lopsided"
        elif is_odd:
            doubts[frame.name] = "odd matte"
    marked = (
        f if f.given else replace(f, doubt=f.doubt or doubts.get(f.name)) for f in keyed.frames
    )
    return replace(keyed, frames=tuple(marked))


def check_keying(keyed: KeyedRing, sheet: Path) -> None:
    doubts = Counter(frame.doubt for frame in keyed.frames if frame.doubt)
    if doubts.total() > MOST_DOUBTFUL * len(keyed.frames):
        commonest = doubts.most_common(1)[0][0]
        raise GddneError(
            keyed.ring.path,
            f"keying failed in {doubts.total()} of the {len(keyed.frames)} frames of"
            f" {keyed.ring.label} (mostly: {commonest}); see {sheet}",
            f"{REMEDIES[commonest]}. Or correct the mattes that `repro capture --mattes` writes."
            " If the sheet looks right, pass --keep-doubtful.",
        )


def _cropped_to_fit(frames: list[Frame]) -> bool:
    """Whether someone has cropped each photo to the object, which then touches without loss."""
    spans = [max(np.divide(frame.outline.size_wh, frame.size_wh)) for frame in frames]
    return bool(np.percentile(spans, 20) > 0.92)


def _covered(moving: tuple[float, ...], frames: list[Frame]) -> float:
    """The share of the moving box that the mattes' sweep takes in."""
    sweep = np.divide(sweep_of(frames), frames[0].size_wh * 2)
    shared = np.minimum(sweep[2:], moving[2:]) - np.maximum(sweep[:2], moving[:2])
    return float(np.prod(shared.clip(0) / np.subtract(moving[2:], moving[:2])))


def _symmetry(frames: list[Frame]) -> float:
    """IoU of a full turn's sweep with its mirror image. What is low here has a piece of the set."""
    azimuths = np.sort([frame.azimuth or 0 for frame in frames])
    if np.diff(azimuths, append=azimuths[0] + 360).max() > 31:
        return 1.0
    sweep = np.mean([placed[..., 3] for placed in in_one_window(frames, SIDE)], 0) > 25
    sweep = Box.around(sweep).of(sweep)
    return float((sweep & sweep[:, ::-1]).sum() / max((sweep | sweep[:, ::-1]).sum(), 1))


def _odd_mattes(frames: list[Frame], cropped: bool) -> np.ndarray:
    """Mattes that have what both neighbours lack, or lack what both have, more than is usual."""
    # Photos cropped to fit have no common scale, so only their shapes compare.
    views = (
        [resized(f.thumbnail, (SIDE, SIDE)) for f in frames]
        if cropped
        else in_one_window(frames, SIDE)
    )
    masks = [(view[..., 3] > 127).astype(np.uint8) for view in views]
    area = max(np.median([mask.sum() for mask in masks]), 1)
    odd = np.zeros(len(masks), bool)
    for reach in {1, len(masks) // 36 + 1}:  # the further pair sees a hand that stays a while
        step = 2 * np.pi * reach / len(masks)
        # Turning alone can narrow a flat object by the sine of the step, and widen it much less.
        narrower, wider = (
            np.ones((3, 2 * round(SIDE / 2 * share) + 3), np.uint8)
            for share in (np.sin(step), 1 - np.cos(step))
        )
        stray = np.zeros(len(masks))
        for index, mask in enumerate(masks):
            before, after = masks[index - reach], masks[(index + reach) % len(masks)]
            extra = mask > cv2.dilate(before | after, wider)
            missing = mask < cv2.erode(before & after, narrower)
            stray[index] = (extra.sum() + missing.sum()) / area
        odd |= stray > 0.04 + 4 * np.percentile(stray, 75) + step / 8
    return odd
