"""Footage that is no turn: whether the camera moves, and which frames are worth cutting out."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gddne.repro.capture.footage import video
from gddne.repro.capture.imaging import blurred
from gddne.runtime.console import progress
from gddne.runtime.photos.varied import SHARPNESS_SIDE, evenly, sharpest_of_each, sharpness

MOST_FRAMES, MOST_COMPARED = 60, 16
CORNER = 0.15  # of each side; in the corners the set shows, and seldom the object
LEAST_EDGES = 0.4  # levels, all over a corner that is not plain
LEAST_STILL = 0.5  # share of its edges that stay put if the camera does


def camera_moves(thumbnails: Iterable[np.ndarray]) -> bool:
    """Whether edges in the picture's corners move. False if they are too plain to tell."""
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in evenly(thumbnails, MOST_COMPARED)]
    planes = np.array(greys, np.float32)
    edges = np.array([blurred(each, sigma=0.8) - blurred(each, sigma=2) for each in planes])
    rows, columns = (round(CORNER * side) for side in edges.shape[1:])
    band = edges.copy()
    band[:, rows:-rows, columns:-columns] = 0
    # A camera on a stand may sway, and its photos may have been cropped.
    shifts = [np.rint(cv2.phaseCorrelate(each, band[0])[0]).astype(int) for each in band]
    edges = np.array([np.roll(each, shift, (1, 0)) for each, shift in zip(edges, shifts)])
    corners = np.array([edges[:, ::y, ::x][:, :rows, :columns] for y in (1, -1) for x in (1, -1)])
    strength = np.median(np.square(corners).mean((2, 3)), 1)
    stays = np.square(np.median(corners, 1)).mean((1, 2)) > LEAST_STILL * strength
    has_edges = np.median(abs(corners), (1, 2, 3)) > LEAST_EDGES
    return bool((has_edges & ~stays).sum() >= 2 and not (has_edges & stays).any())


def varied_frames(path: Path, scan: video.VideoScan, most: int) -> list[int]:
    """The sharpest frame of each piece, if the clip is cut wherever it has changed enough."""
    numbers, scaler = list(scan.thumbnails), VideoReformatter()
    frames = progress(video.frames(path, numbers), f"choosing from {path.name}", total=len(numbers))
    sharp = np.array([sharpness(f.picture(SHARPNESS_SIDE, scaler), SHARPNESS_SIDE) for f in frames])
    picked = sharpest_of_each(scan.thumbnails.values(), sharp, min(most, MOST_FRAMES))
    return [numbers[index] for index in picked]
