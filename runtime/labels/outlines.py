"""From pixels to polygons and back, exact to the pixel."""

import cv2
import numpy as np


def outlines(mask: np.ndarray, corner: tuple[int, int]) -> list[np.ndarray]:
    """One polygon along pixel edges for each piece. A hole hangs on a bridge of no width."""
    # At twice the size, a border pixel's centre is a quarter pixel from the edge that it marks.
    doubled = (mask * np.uint16(0x0101)).view(np.uint8).repeat(2, 0)
    offset = (2 * corner[0] + 1, 2 * corner[1] + 1)
    contours, tree = cv2.findContours(
        doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=offset
    )
    pieces: dict[int, list[np.ndarray]] = {}
    for index, (contour, parent) in enumerate(zip(contours, tree[0, :, 3].tolist())):
        corners = (contour >> 1).view(np.int64).ravel()  # x and y as one number
        fresh = np.ones(len(corners), bool)
        np.not_equal(corners[1:], corners[:-1], fresh[1:])  # an inner corner comes twice
        points = corners[fresh].view(np.int32).reshape(-1, 2)
        rings = pieces.setdefault(index if parent < 0 else parent, [])
        rings.insert(0 if parent < 0 else len(rings), points)
    return [bridged(rings) for rings in pieces.values()]


def bridged(rings: list[np.ndarray]) -> np.ndarray:
    """One polygon that goes out to each further ring and back along the same pixel edges."""
    whole = rings[0]
    for ring in rings[1:]:
        start = int(np.abs(ring - whole.mean(0)).sum(1).argmin())
        at = int(np.abs(whole - ring[start]).sum(1).argmin())
        elbow = np.array([[ring[start, 0], whole[at, 1]]])
        tour = [whole[: at + 1], elbow, ring[start:], ring[: start + 1], elbow, whole[at:]]
        whole = np.concatenate(tour)
    return whole


def filled(polygon: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """1 on the pixels whose centres lie inside. OpenCV's fill takes in all that an edge touches."""
    (height, width), ends = shape, np.roll(polygon, -1, 0)
    first, last = np.ceil(np.sort([polygon[:, 1], ends[:, 1]], 0) - 0.5).clip(0, height).astype(int)
    counts = last - first  # of the rows that each edge crosses
    rows = np.arange(counts.sum()) + (last - counts.cumsum()).repeat(counts)
    (x0, y0), (x1, y1) = polygon.repeat(counts, 0).T, ends.repeat(counts, 0).T
    columns = np.ceil(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0) - 0.5).clip(0, width)
    crossings = np.zeros((height, width + 1), np.uint8)
    np.add.at(crossings, (rows, columns.astype(int)), 1)
    return crossings.cumsum(1, np.uint8)[:, :width] & 1
