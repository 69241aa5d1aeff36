"""A lattice of poses, and weights that make FC1 to FC4 say where a pose lies on it.

FC4 gets one unit for each node: 1 at the node, falling to 0 at its neighbours, and summing to 1
everywhere. FC5 then holds one code for each node, and blends the three around a pose.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gddne.runtime.model.poses import MAX_RING_GAP, rings_of

FINEST_STEP = 1.0  # degrees of azimuth: about a pixel at the rim of a 128-pixel view
FEWEST_COLUMNS = 8
ROW_STEP_RATIO = 2.0  # elevations may lie this much further apart than azimuths


@dataclass(frozen=True)
class Lattice:
    azimuths: np.ndarray  # an even number, evenly spaced
    elevations: np.ndarray  # the rings and rows between them


def plan_lattice(poses: np.ndarray, code_width: int, node_width: int) -> Lattice | None:
    """The finest lattice that layers of these widths can hold, through the keys if it can."""
    rings = rings_of(poses)
    fullest = poses[max(rings.values(), key=len), 0]
    for columns in range(round(360 / FINEST_STEP), FEWEST_COLUMNS - 1, -2):
        rows = [next(iter(rings))]
        for low, high in pairwise(rings):
            steps = math.ceil((high - low) / (ROW_STEP_RATIO * 360 / columns))
            rows += list(
                np.linspace(low, high, 1 + (steps if high - low <= MAX_RING_GAP else 1))[1:]
            )
        if (columns + 1) * len(rows) <= node_width and columns + len(rows) + 4 <= code_width:
            period = math.lcm(2, len(fullest))
            columns -= columns % period if columns % period <= columns / 5 else 0
            return Lattice((fullest[0] + np.arange(columns) * 360 / columns) % 360, np.array(rows))
    return None


def lattice_layers(lattice: Lattice) -> list[tuple[np.ndarray, np.ndarray]]:
    """(weight, bias) for FC1 to FC4, each as small as it can be. A ReLU follows each."""
    columns, rows = len(lattice.azimuths), len(lattice.elevations)
    azimuths, elevations = np.radians(lattice.azimuths), np.radians(lattice.elevations)
    column = np.arange(columns)

    # FC1: sin(a - a_k) for each column; both signs of sin a and cos a; and u - u_r for each row,
    # where u = sin(e - middle) rises with the elevation. In-range, the lowest row's is never cut.
    middle = (elevations[0] + elevations[-1]) / 2
    heights = np.sin(elevations - middle)
    first, first_bias = np.zeros((columns + 4 + rows, 4)), np.zeros(columns + 4 + rows)
    first[:columns, :2] = np.stack([np.cos(azimuths), -np.sin(azimuths)], 1)
    first[columns : columns + 4, :2] = [[1, 0], [-1, 0], [0, 1], [0, -1]]
    first[columns + 4 :, 2:] = np.cos(middle), -np.sin(middle)
    first_bias[columns + 4 :] = -heights

    # FC2: a tent over each column, cos(a - a_k) - |sin(a - a_k)| / tan(step), and over each row.
    second, second_bias = np.zeros((columns + rows, len(first))), np.zeros(columns + rows)
    slope = 1 / math.tan(2 * math.pi / columns)
    second[column, column] = second[column, (column + columns // 2) % columns] = -slope
    sin, cos = np.sin(azimuths), np.cos(azimuths)
    second[:columns, columns : columns + 4] = np.stack([sin, -sin, cos, -cos], 1)
    slopes = np.diff(np.eye(rows), axis=1) / np.diff(heights)  # of each tent, over each gap
    second[columns:, columns + 4 :] = np.diff(np.pad(slopes, ((0, 0), (1, 1))), axis=1)
    second_bias[columns] = 1

    # FC3 and FC4: with tents H and G, nodes take min(H, G) and max(H + G - 1, 0) as the squares of
    # a chessboard take black and white. That cuts each cell into two triangles.
    nodes = np.arange(rows * columns)
    row, col = np.divmod(nodes, columns)
    black = (row + col) % 2 == 0
    third, third_bias = np.zeros((len(nodes) + rows, len(second))), np.zeros(len(nodes) + rows)
    third[nodes, columns + row], third[nodes, col] = 1, np.where(black, -1, 1)
    third_bias[nodes[~black]] = -1
    third[len(nodes) :, columns:] = np.eye(rows)
    fourth = np.zeros((len(nodes), len(third)))
    fourth[nodes, nodes] = np.where(black, -1, 1)
    fourth[nodes[black], len(nodes) + row[black]] = 1  # min(H, G) = G - max(G - H, 0)
    biases = [first_bias, second_bias, third_bias, np.zeros(len(nodes))]
    return list(zip([first, second, third, fourth], biases))


def node_shares(lattice: Lattice, codes: np.ndarray) -> np.ndarray:
    """FC4's output for view codes (N, 4): each node's share in each view."""
    for weight, bias in lattice_layers(lattice):
        codes = np.maximum(codes @ weight.T + bias, 0)
    return codes
