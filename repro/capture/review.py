"""Judging keyed frames: which to leave out, and when the whole capture has failed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gddne.repro.capture.frames import Frame, KeyedRing
from gddne.repro.capture.framing import Window, sweep_of
from gddne.runtime.errors import GddneError

MOST_DOUBTFUL = 1 / 3
SIDE = 64
REMEDIES = {
    "no object": "Use a plain backdrop of a colour that the object lacks, or pass --backdrop",
    "cut off": "Keep the whole object in the frame, with plain backdrop all around it",
    "blurred": "Add light, turn more slowly, and lock the focus",
    "misses what moves": "Keep the camera and all but the object still, before a plain backdrop",
    "odd matte": "Use a plain backdrop of a colour that the object lacks, or add a blank shot",
}


def review(keyed: KeyedRing, moving: tuple[float, ...] | None) -> KeyedRing:
    """Mark the doubtful frames. `moving` is the box of what moves, in shares of the frame.

    The user's own mattes are never doubted.
    """
    found = [frame for frame in keyed.frames if frame.file]
    if not found:
        return keyed
    posed = keyed.ring.elevation is not None
    cropped = _cropped_to_fit(found)
    sharp = np.median([frame.sharpness for frame in found])
    odd = _odd_mattes(found) if posed and len(found) >= 8 else np.zeros(len(found), bool)
    astray = moving is not None and _covered(moving, found) < 0.45
    doubts = {}
    for frame, is_odd in zip(found, odd):
        if frame.contact > (2.0 if cropped else 0.05):
            doubts[frame.name] = "cut off"
        elif frame.sharpness < 0.35 * sharp:
            doubts[frame.name] = "blurred"
        elif astray:
            doubts[frame.name] = "misses what moves"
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
            f"{REMEDIES[commonest]}. Or correct the mattes that --mattes writes.",
        )


def check_is_turn(keyed: KeyedRing) -> None:
    """Refuse stills that were taken for one even turn, and plainly are not."""
    ring, frames = keyed.ring, keyed.kept
    if ring.is_video or ring.azimuths or ring.elevation is None or len(frames) < 10:
        return
    looks = np.array([cv2.GaussianBlur(x, (0, 0), 2)[::2, ::2].ravel() for x in _placed(frames)])
    looks = (looks - looks.mean(0)).astype(np.float32)
    products = looks @ looks.T / looks.shape[1]
    apart = np.sqrt(
        np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
    )
    steps, unrelated = apart.diagonal(1), np.median(apart)
    if unrelated < 3:  # every side looks the same, so any order is right
        return
    gap = (frames[0].azimuth or 0) + 360 - (frames[-1].azimuth or 0)
    nearest = np.sort(apart, 1)[:, 2].mean()
    if steps.mean() > max(0.8 * unrelated, 1.5 * nearest):
        fault = "each is no more like the next than like any other"
    elif apart[0, -1] > 1.6 * np.percentile(steps, 90) * gap * len(keyed.frames) / 360 + 2:
        fault = f"{frames[-1].name} does not lead back to {frames[0].name}"
    else:
        return
    raise GddneError(
        ring.path,
        f"the {len(keyed.frames)} stills of {ring.label} are not one even turn: {fault}",
        "Pass --rings if they are several turns, --names or a views.csv to give their angles,"
        " --unposed if they were posed by hand, or --keep-doubtful if they are a turn.",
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


def _odd_mattes(frames: list[Frame]) -> np.ndarray:
    """Mattes that have what both neighbours lack, or lack what both have, more than is usual."""
    masks = [(placed[..., 3] > 127).astype(np.uint8) for placed in _placed(frames)]
    square = np.ones((3, 3), np.uint8)
    area = max(np.median([mask.sum() for mask in masks]), 1)
    odd = np.zeros(len(masks), bool)
    for reach in {1, len(masks) // 36 + 1}:  # the further pair sees a hand that stays a while
        stray = np.zeros(len(masks))
        for index, mask in enumerate(masks):
            before, after = masks[index - reach], masks[(index + reach) % len(masks)]
            extra = mask > cv2.dilate(before | after, square)
            missing = mask < cv2.erode(before & after, square)
            stray[index] = (extra.sum() + missing.sum()) / area
        odd |= stray > 0.06 + 4 * np.percentile(stray, 70) + 2 * reach / len(masks)
    return odd


def _placed(frames: list[Frame]) -> list[np.ndarray]:
    window = Window.around(sweep_of(frames))
    return [window.show(frame.thumbnail, frame.outline, SIDE) for frame in frames]
