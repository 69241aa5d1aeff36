"""COCO's run-length encoding of a mask."""

import numpy as np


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


def decompressed(text: str) -> list[int]:
    counts: list[int] = []
    value = shift = 0
    for code in text.encode():
        value, shift = value | ((code - 48) & 31) << shift, shift + 5
        if not (code - 48) & 32:
            value -= 1 << shift if (code - 48) & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts


def columns_of(counts: list[int], size_wh: tuple[int, int]) -> tuple[np.ndarray, int]:
    """The whole columns from the mask's first to its last, and the x of the first."""
    (width, height), ends = size_wh, np.cumsum(counts)
    if min(counts) < 0 or ends[-1] != width * height:
        raise ValueError("a mask's run lengths do not add up to its size")
    edges = ends[: len(ends) // 2 * 2]  # each run of the object's start and end
    if not len(edges):
        return np.zeros((height, 1), np.uint8), 0
    first, last = int(edges[0] // height), int(-(-edges[-1] // height))
    lengths = np.diff(edges, prepend=first * height, append=last * height)
    pixels = (np.arange(len(lengths)) % 2).astype(np.uint8).repeat(lengths)
    return np.ascontiguousarray(pixels.reshape(-1, height).T), first
