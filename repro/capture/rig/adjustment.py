"""Bundle adjustment for a turntable: one camera for each ring, and how each view departs from it.

A table that is turned by hand takes uneven steps and slides, and a tripod gets knocked. How much a
capture has of each fault is estimated along with the cameras (MacKay's evidence procedure), so a
steady one is not bent to fit the flaws of its mattes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from gddne.repro.capture.rig.matches import Matches, frontier_points
from gddne.repro.capture.rig.triangulation import linearised
from gddne.runtime.model.cameras import Camera, matrices
from gddne.runtime.model.poses import rings_of

PIXEL = 2 / 128  # of a view of 128
# What is expected of a ring's camera before it is measured, and by how much that may be wrong.
USUAL = Camera(0, 0, 0, 0, 0, 1, 0.15, 0, 0)
SPREAD = Camera(3, 10, 5, 0.2, 0.05, 0.02, 0.1, 0.01, 0.01)
# The most by which a view is expected to depart. The azimuth's is in one step of the turn.
DEPARTURES = {"azimuth": 3.0, "roll": 0.5, "shift_x": PIXEL, "shift_y": PIXEL, "scale": 0.01}
DEPARTING = [Camera._fields.index(name) for name in DEPARTURES]
DRIFT = 10.0  # what uneven steps are expected to add up to, over one step's error
FIRST_NOISE, LEAST_NOISE = 4 * PIXEL, 0.15 * PIXEL
# How many of a view's matches count as independent. One flaw of a matte enters many pairs.
INDEPENDENT_TANGENTS, INDEPENDENT_CORNERS = 4, 20
MOST_PAIRS_A_VIEW, ROUNDS = 12, 9
NO_SPREAD = 1e-4


@dataclass(frozen=True)
class Estimate:
    rings: np.ndarray  # (R, 9)
    departures: np.ndarray  # (len(DEPARTURES), N), to add to each view's camera
    spreads: np.ndarray  # (len(DEPARTURES),)
    noise: float = FIRST_NOISE  # errors under this are not yet told apart
    cost: float = np.inf  # the negative logarithm of the evidence, for each view
    mismatch: float = np.inf  # pixels by which two outlines usually miss their common tangent
    in_front: float = 0.0  # tracked corners on the camera's side, less those beyond, as a share


class Adjustment:
    def __init__(
        self, poses: np.ndarray, turn: int, outlines: np.ndarray, tracks: Sequence[Matches]
    ) -> None:
        self.turn, self.azimuth, self.outlines, self.tracks = turn, poses[:, 0], outlines, tracks
        rings, count, numbers = rings_of(poses), len(poses), len(USUAL)
        self.usual = np.array([USUAL._replace(elevation=height) for height in rings], float)
        self.members, steps = np.zeros((count, len(rings))), np.eye(count)
        for number, ring in enumerate(rings.values()):
            self.members[ring, number] = 1
            steps[ring, np.roll(ring, 1)] -= 1
        self.roughness = [steps.T @ steps] + [np.eye(count)] * (len(DEPARTURES) - 1)
        blocks = [sparse.kron(self.members, sparse.eye_array(numbers))]
        blocks += (
            sparse.kron(sparse.eye_array(count), np.eye(numbers, 1, -at)) for at in DEPARTING
        )
        self.by_unknowns = sparse.hstack(blocks, "csr")
        self.by_unknowns.eliminate_zeros()
        pairs = np.stack(np.triu_indices(count, 1), 1)
        self.pairs = np.random.default_rng(0).permutation(pairs)[: MOST_PAIRS_A_VIEW * count]

    def solve(self, steady: bool) -> Estimate:
        """In a `steady` capture, no view departs from its ring's camera."""
        spreads = np.array([0 if steady else each for each in DEPARTURES.values()]) + NO_SPREAD
        estimate = Estimate(self.usual, np.zeros((len(spreads), len(self.azimuth))), spreads)
        for number in range(ROUNDS if steady else 2 * ROUNDS):
            estimate = self._step(estimate, learn_spreads=number >= ROUNDS)
        return estimate

    def _step(self, now: Estimate, learn_spreads: bool) -> Estimate:
        """One of Gauss-Newton, under Cauchy's loss at the scale of the errors that are left."""
        cameras, count = self.members @ now.rings, len(self.azimuth)
        cameras[:, 0] += self.turn * self.azimuth
        cameras[:, DEPARTING] += now.departures.T
        priors = [each / spread**2 for each, spread in zip(self.roughness, now.spreads)]
        priors[0] += np.eye(count) / (DRIFT * now.spreads[0]) ** 2
        normal = linalg.block_diag(np.diag(np.tile(SPREAD, len(now.rings)) ** -2.0), *priors)
        offsets = np.concatenate([(now.rings - self.usual).ravel(), now.departures.ravel()])
        gradient = normal @ offsets
        cost = (gradient @ offsets - np.linalg.slogdet(normal).logabsdet) / 2
        mismatch, sides = np.inf, np.zeros(1)
        frontier = frontier_points(self.outlines, matrices(cameras), self.pairs)
        for matches in (each for each in (frontier, *self.tracks) if len(each.views)):
            errors, jacobian, depths = linearised(cameras, matches)
            sizes = np.linalg.norm(errors, axis=1)
            noise = max(2 * float(np.median(sizes)), now.noise)
            independent = INDEPENDENT_TANGENTS if matches is frontier else INDEPENDENT_CORNERS
            share = min(1, independent * count / len(sizes))
            weights = np.repeat(2 * share / (noise**2 + sizes**2), errors.shape[1])
            jacobian = jacobian @ self.by_unknowns
            normal += (jacobian.T @ (jacobian * weights[:, None])).toarray()
            gradient += jacobian.T @ (weights * errors.ravel())
            cost += share * np.log1p(np.square(sizes / LEAST_NOISE)).sum()
            if matches is frontier:
                mismatch = float(np.median(sizes)) / PIXEL
            else:
                sides = np.concatenate([sides, -np.sign(depths[sizes < noise])])
        cost = (cost + np.linalg.slogdet(normal).logabsdet / 2) / count
        covariance = np.linalg.inv(normal)
        of_rings, departures = np.split(offsets - covariance @ gradient, [now.rings.size])
        departures, spreads = departures.reshape(-1, count), now.spreads.copy()
        for kind, (own, prior) in enumerate(zip(departures, priors) if learn_spreads else ()):
            block = slice(now.rings.size + kind * count, now.rings.size + (kind + 1) * count)
            measured = count - (prior * covariance[block, block]).sum()
            spread = np.sqrt(abs(own @ self.roughness[kind] @ own) / max(measured, 1e-3))
            spreads[kind] = max(spread, NO_SPREAD)
        rings = self.usual + of_rings.reshape(self.usual.shape)
        noise = max(now.noise / 2, LEAST_NOISE)
        return Estimate(rings, departures, spreads, noise, cost, mismatch, float(sides.mean()))
