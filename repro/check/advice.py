"""What to change, from the numbers of a report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

SIZE_FACTOR = 1.3  # a detector's own augmentation covers a smaller difference than this
ASPECT_FACTOR = 1.2
FEWEST_OBJECTS = 200  # of a class, in the dataset
WEAK_AP, WEAK_GAP = 50, 15  # a class is weak under the first, or by the second under the mean
REMEDIES = {
    "loose": "Its boxes fit poorly. Check its cut-outs, and the real photos' boxes.",
    "other_class": "It is confused with another class. Film the sides on which they differ.",
    "background": "Other things pass for it. Film those and pass them as --distractors, or"
    " use --camera.",
    "missed": "It is missed. Compare its misses with the scenes, and film the missing poses.",
}


def advice(report: dict[str, Any], scale: list[float] | None) -> Iterator[str]:
    """`scale` is the setting with which the dataset was made, if that is known."""
    ours, real, probe = report["dataset"], report["real"], report["probe"]
    if few := [name for name, own in ours["classes"].items() if own["objects"] < FEWEST_OBJECTS]:
        yield f"There are under {FEWEST_OBJECTS} objects of {', '.join(few)}. Raise --count."
    if real:
        yield from _on_shape(ours["image_size"], real["image_size"])
        yield from _on_sizes(ours["classes"], real["classes"], scale)
    if not ours["real_images"]:
        yield "No real photo is in training. Film the place, and build with --camera."
    if not probe:
        yield "For a score, pass --real with photos whose labels a person made or corrected."
        return
    if count := probe["photos_like_training"]:
        yield f"{count} real photos look like ones in training, so the score is for that place."
    for name, own in probe["classes"].items():
        if own["ap50"] < max(WEAK_AP, probe["map50"] - WEAK_GAP):
            counts = {"missed": own["missed"], **own["false_hits"]}
            commonest = max(counts, key=counts.__getitem__)
            yield f"{name} scores {own['ap50']:.0f}. {REMEDIES[commonest]}"


def _on_shape(ours_wh: tuple[int, int], real_wh: tuple[int, int]) -> Iterator[str]:
    if abs(np.log(np.divide(*ours_wh) / np.divide(*real_wh))) > np.log(ASPECT_FACTOR):
        width, height = (2 * round(side * min(ours_wh) / min(real_wh) / 2) for side in real_wh)
        yield f"The real photos have another shape than the scenes. Pass --size {width}x{height}."


def _on_sizes(
    ours: dict[str, Any], real: dict[str, Any], scale: list[float] | None
) -> Iterator[str]:
    ratios = {
        name: real[name]["size"]["median"] / max(own["size"]["median"], 1e-3)
        for name, own in ours.items()
        if own["size"] and real[name]["size"]
    }
    if not ratios:
        return
    usual = float(np.median(list(ratios.values())))
    if not 1 / SIZE_FACTOR < usual < SIZE_FACTOR:
        ends = np.multiply(scale, usual).clip(0.01, 2) if scale else None
        remedy = "Change --scale" if ends is None else f"Pass --scale {ends[0]:.2g}-{ends[1]:.2g}"
        yield f"Real objects are {usual:.2g} times the size of those in the scenes. {remedy}."
    odd = {n: r / usual for n, r in ratios.items() if not 1 / SIZE_FACTOR < r / usual < SIZE_FACTOR}
    if odd:
        listed = ", ".join(f"{name} ({ratio:.2g} times)" for name, ratio in odd.items())
        yield f"Beside the other classes, {listed} should have another size. Set --real-sizes."
