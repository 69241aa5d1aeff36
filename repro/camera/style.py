"""The settings that make scenes look like a camera's frames."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from scipy.stats import triang

from gddne.repro.camera.products import Products
from gddne.repro.capture.imaging import blurred
from gddne.repro.detect.boxes import relative_sizes
from gddne.repro.detect.sighting import Sighting
from gddne.runtime.labels.label import Label
from gddne.runtime.scenes.plan import USUAL_NEARNESS
from gddne.runtime.scenes.style import MAX_TINT, Style

Labelled = tuple[Sequence[Label], tuple[int, int]]  # with the image's width and height
USUAL = Style()
MOST_ASPECT = 4
FEWEST_SEEN = 3  # objects of one class, that give it a size and a tint
TRIAL_SCALE, TRIAL_SCENES_A_CLASS = 0.2, 4
SIZE_QUANTILES = 0.05, 0.5, 0.95
# As a ratio. Footage shows few of the places where an object will stand, so it only ever widens
# the usual range, and moves it.
LEAST_SIZE_RANGE = USUAL.scale[1] / USUAL.scale[0]
FEWEST_OBJECTS = 3
NOISE_KERNEL = np.outer([1, -2, 1], [1, -2, 1]) / 6  # Immerkaer, 1996: it leaves only the noise
MEDIAN_TO_SIGMA = 1.4826
SHARP_EDGE = 1.0  # the sigma that `edge_blur` gives for an edge with no blur
STRONGEST_EDGES = 0.98  # quantile
LEAST_BLUR, LEAST_NOISE = 1.0, 3.0  # some of each hides the seams, however good the camera is
HEADROOM = 1.5  # a scene gets up to this many times the blur and noise of the worse frames
WORSE_FRAMES = 0.9  # quantile


def scene_size(frame_wh: tuple[int, int]) -> tuple[int, int]:
    """The frame's shape, with the usual scene's shorter side."""
    shares = np.minimum(np.divide(frame_wh, min(frame_wh)), MOST_ASPECT)
    width, height = (2 * round(share * min(USUAL.size) / 2) for share in shares)
    return width, height


def sensor_noise(grey: np.ndarray) -> float:
    return MEDIAN_TO_SIGMA * float(np.median(abs(cv2.filter2D(grey, -1, NOISE_KERNEL))))


def edge_blur(grey: np.ndarray) -> float:
    """The sigma of the strongest edges, from how much one more pixel of blur flattens them."""
    before, after = (
        cv2.magnitude(cv2.Sobel(each, -1, 1, 0), cv2.Sobel(each, -1, 0, 1))
        for each in (grey, blurred(grey, sigma=1))
    )
    edges = (after >= np.quantile(after, STRONGEST_EDGES)) & (after >= cv2.dilate(after, None))
    ratio = np.median((before[edges] + 1) / (after[edges] + 1))
    return 1 / math.sqrt(ratio**2 - 1) if ratio > 1 else 0.0


def picture_settings(images: Iterable[np.ndarray]) -> dict[str, Any]:
    """Blur and noise, of frames that are at the scenes' resolution."""
    greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) for image in images)
    blur, noise = np.quantile([(edge_blur(g), sensor_noise(g)) for g in greys], WORSE_FRAMES, 0)
    added = math.sqrt(max(0, blur**2 - SHARP_EDGE**2))
    return {
        "blur": round(float(np.clip(HEADROOM * added, LEAST_BLUR, 4 * USUAL.blur)), 1),
        "noise": round(float(np.clip(HEADROOM * noise, LEAST_NOISE, 4 * USUAL.noise)), 1),
    }


def view_settings(sightings: Sequence[Sighting], classes: Sequence[str]) -> dict[str, Any]:
    """How the objects differ from their captures' views, in colour and in standing upright."""
    seen = defaultdict(list)
    for each in sightings:
        seen[each.category].append(each.match.log_gains)
    tints = {
        name: np.exp(np.median(seen[category], 0)).clip(max=MAX_TINT).round(2).tolist()
        for category, name in enumerate(classes)
        if len(seen[category]) >= FEWEST_SEEN
    }
    if not tints:
        return {}
    turned = sum(each.match.is_turned for each in sightings) / len(sightings)
    return {"any_way_up": round(turned, 2), "tints": tints}


def sizes_by_class(images: Iterable[Labelled]) -> dict[int, np.ndarray]:
    found = defaultdict(list)
    for labels, size_wh in images:
        for label, size in zip(labels, relative_sizes(labels, size_wh)):
            if not label.crowd:
                found[label.category].append(size)
    return {category: np.array(sizes) for category, sizes in found.items()}


def size_settings(seen: dict[int, np.ndarray], products: Products) -> dict[str, Any]:
    """Nothing if too few objects were seen. A class that was not seen gets a middling size."""
    # How large a box one --scale gives differs from class to class, so it is measured.
    apart: dict[str, Any] = {
        "occlusion": 0,
        "truncation": 0,
        "empty": 0,
        "distractor_count": 0,
        "objects": 6,
    }
    trial = replace(USUAL, scale=(TRIAL_SCALE, TRIAL_SCALE), background="black", **apart)
    scenes = products.scenes(TRIAL_SCENES_A_CLASS * len(products.classes), trial)
    pasted = sizes_by_class((scene.labels, trial.size) for scene in scenes)
    scales = {
        category: sizes * TRIAL_SCALE / np.median(pasted[category])
        for category, sizes in seen.items()
        if len(sizes) >= FEWEST_SEEN and category in pasted
    }
    if not scales:
        return {}
    usual = {category: float(np.median(own)) for category, own in scales.items()}
    middling, largest = float(np.median(list(usual.values()))), max(usual.values())
    nearness = np.concatenate([own / usual[category] for category, own in scales.items()])
    low, high = (_range_like(nearness) * largest).clip(0.01, 2)
    crowding = min(1, math.prod(USUAL.scale) / (low * high * (middling / largest) ** 2))
    counts = {
        name: [max(FEWEST_OBJECTS, round(crowding * end)) for end in getattr(USUAL, name)]
        for name in ("objects", "distractor_count")
    }
    sizes = {name: round(usual.get(n, middling), 4) for n, name in enumerate(products.classes)}
    return {"scale": [round(float(low), 3), round(float(high), 3)], "real_sizes": sizes, **counts}


def _range_like(sizes: np.ndarray) -> np.ndarray:
    """The --scale whose draws have the median and the spread of `sizes`. Its ends are rare."""
    small, median, large = np.quantile(sizes, SIZE_QUANTILES)
    first, middle, last = triang.ppf(SIZE_QUANTILES, USUAL_NEARNESS)
    ratio = max((large / small) ** (1 / (last - first)), LEAST_SIZE_RANGE)
    return median * ratio ** np.array([-middle, 1 - middle])
