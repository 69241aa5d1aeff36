"""Picking a few sharp pictures, no two of which look the same, from a long series."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.console import progress
from gddne.runtime.images import read_image, reduced, resized
from gddne.runtime.parallel import threaded

MOST_COMPARED = 900
LEAST_CHANGE = 12.0  # levels, in some part of the picture, between two frames that are both of use
GROWTH = 1.1  # of that limit, for as long as it gives too many frames
SHARPNESS_SIDE, CHANGE_SIDE = 480, 24


def evenly[T](items: Iterable[T], most: int) -> list[T]:
    """At most `most` of the items, evenly spaced."""
    every = list(items)
    count = min(len(every), most)
    return [every[index * len(every) // count] for index in range(count)]


def sharpness(photo: np.ndarray, side: int = 256) -> float:
    """How much a little more blur would flatten the steepest edges, along the blurrier axis."""
    grey = reduced(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), side).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (0, 0), 1.5)

    def steepest(image: np.ndarray, dx: int) -> float:
        return float(np.mean(np.square(cv2.Sobel(image, -1, dx, 1 - dx)) ** 2) ** 0.25) + 1e-3

    return min(steepest(grey, dx) / steepest(soft, dx) - 1 for dx in (0, 1))


def varied_files(paths: Sequence[Path], most: int) -> list[Path]:
    """`sharpest_of_each`, for image files."""

    def look_at(path: Path) -> tuple[np.ndarray, float]:
        image = read_image(path, least_side=SHARPNESS_SIDE)
        return resized(image, (CHANGE_SIDE,) * 2), sharpness(image, SHARPNESS_SIDE)

    if not (paths := evenly(paths, MOST_COMPARED)):
        return []
    thumbnails, sharp = zip(*progress(threaded(look_at, paths), "choosing", total=len(paths)))
    return [paths[index] for index in sharpest_of_each(thumbnails, np.array(sharp), most)]


def sharpest_of_each(thumbnails: Iterable[np.ndarray], sharp: np.ndarray, most: int) -> list[int]:
    """The index of the sharpest picture in each stretch of pictures that look the same."""
    vectors = np.array([resized(each, (CHANGE_SIDE,) * 2).ravel() for each in thumbnails], np.int16)
    apart = np.array([abs(vectors - each).max(1) for each in vectors])
    starts = _changes(apart, least := LEAST_CHANGE)
    while len(starts) > most and len(fewer := _changes(apart, least := least * GROWTH)) >= most:
        starts = fewer
    starts = evenly(starts, most)
    return [at + int(piece.argmax()) for at, piece in zip(starts, np.split(sharp, starts[1:]))]


def _changes(apart: np.ndarray, least: float) -> list[int]:
    """The indices of the pictures that differ by more than `least` from all chosen before."""
    starts = [0]
    for index, row in enumerate(apart):
        if row[starts].min() > least:
            starts.append(index)
    return starts
