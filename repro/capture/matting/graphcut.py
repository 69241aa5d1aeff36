"""A graph cut: the best mask, given each pixel's evidence and the picture's edges."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from gddne.repro.capture.imaging import local_range
from gddne.repro.capture.masks import dilated, eroded

COARSEST_PIXELS = 4200
SETTLES = 14.0  # evidence that settles a pixel of the coarsest level, if its neighbours agree
CAPACITY_SCALE = 16  # the solver takes integers
REOPENS = 2.5  # evidence that reopens a pixel which the coarser level decided the other way


def minimum_cut(evidence: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The uint8 0/1 mask that gathers the most evidence for the least outline.

    All three are (H, W): `across[y, x]` is the cost of parting a pixel from its right neighbour,
    `down` from the one below. It solves at half size first, then only around that outline.
    """
    height, width = evidence.shape
    if evidence.size <= COARSEST_PIXELS:
        mask = (evidence > 0).astype(np.uint8)
        plain = eroded(evidence > SETTLES) | eroded(evidence < -SETTLES)
        return _solve(evidence, across, down, mask, ~plain)
    e, a, d = (
        cv2.copyMakeBorder(x, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        for x in (evidence, across, down)
    )
    e = e[::2] + e[1::2]
    a, d = np.minimum(a[:, ::2], a[:, 1::2]), np.minimum(d[::2], d[1::2])  # keep thin edges cheap
    coarse = minimum_cut(e[:, ::2] + e[:, 1::2], a[::2] + a[1::2], d[:, ::2] + d[:, 1::2])
    mask = cv2.resize(coarse, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)[:height, :width]
    free = (local_range(mask, pixels=1) > 0) | np.where(
        mask, evidence < -REOPENS, evidence > REOPENS
    )
    return _solve(evidence, across, down, mask.copy(), dilated(free))


def _solve(
    evidence: np.ndarray, across: np.ndarray, down: np.ndarray, mask: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Relabel the free pixels of `mask` by a minimum cut, holding the others as they are."""
    y, x = np.nonzero(free)
    count = len(y)
    if not count:
        return mask
    source, sink = count, count + 1
    node = np.full((mask.shape[0] + 2, mask.shape[1] + 2), -1, np.int32)
    node[y + 1, x + 1] = np.arange(count)
    held = np.pad(np.where(free, 0, mask.astype(np.int8) * 2 - 1), 1)

    pull = evidence[y, x].copy()
    heads, costs = [], []
    for dy, dx, cost in (
        (-1, 0, down[y - 1, x]),
        (0, -1, across[y, x - 1]),
        (0, 1, across[y, x]),
        (1, 0, down[y, x]),
    ):
        pull += cost * held[y + 1 + dy, x + 1 + dx]
        heads.append(node[y + 1 + dy, x + 1 + dx])
        costs.append(cost)
    head = np.stack([*heads, np.full(count, sink, np.int32)], 1)
    capacity = np.rint(np.stack([*costs, -pull], 1) * CAPACITY_SCALE).astype(np.int32)
    used = (head >= 0) & (capacity > 0)
    supply = np.rint(pull * CAPACITY_SCALE).astype(np.int32)
    fed = np.flatnonzero(supply > 0).astype(np.int32)
    starts = np.cumsum(np.concatenate([[0], used.sum(1), [len(fed), 0]]), dtype=np.int32)
    graph = sparse.csr_array(
        (np.concatenate([capacity[used], supply[fed]]), np.concatenate([head[used], fed]), starts),
        shape=(count + 2, count + 2),
    )
    spare = graph - maximum_flow(graph, source, sink).flow
    spare.eliminate_zeros()
    inside = np.zeros(count + 2, np.uint8)
    inside[breadth_first_order(spare, source, return_predecessors=False)] = 1
    mask[y, x] = inside[:count]
    return mask
