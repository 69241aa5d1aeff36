"""A mask as polygons and as run lengths, both exact to the pixel."""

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


def run_lengths(mask: np.ndarray, corner: tuple[int, int], size_wh: tuple[int, int]) -> list[int]:
    """COCO's counts: down the columns of the whole image, beginning with a run of background."""
    (x, y), (width, height) = corner, size_wh
    columns = np.zeros((mask.shape[1], mask.shape[0] + 2), bool)
    columns[:, 1:-1] = mask.T
    column, row = np.nonzero(columns[:, 1:] != columns[:, :-1])
    changes = (column + x) * height + row + y
    # A run that ends at the foot of one column and starts at the head of the next is one run.
    twice = np.flatnonzero(np.diff(changes) == 0)
    counts = np.diff(np.delete(changes, [*twice, *(twice + 1)]), prepend=0, append=width * height)
    return counts.tolist() if counts[-1] else counts[:-1].tolist()


def compressed(counts: list[int]) -> str:
    """COCO's string form: each count less the one two before, five bits to a character."""
    text = bytearray()
    for index, count in enumerate(counts):
        value, more = count - counts[index - 2] if index > 2 else count, True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            text.append(48 + bits + 32 * more)
    return text.decode()
