"""The three kinds of figure that the experiments draw, from their tables' rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

Rows = list[dict[str, Any]]


def _plain(text: object) -> str:
    return str(text).replace("$", r"\$")  # a class's name is not a formula


def _values(rows: Rows, key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows))


def strips(rows: Sequence[tuple[str, Sequence[np.ndarray]]]) -> Figure:
    """One titled row of float images for each entry."""
    across = max(len(images) for _, images in rows)
    figure = Figure(figsize=(2.4 + across * 1.1, 0.2 + len(rows) * 1.12), layout="constrained")
    for axes, (title, images) in zip(figure.subplots(len(rows), squeeze=False)[:, 0], rows):
        axes.imshow(np.hstack([image[..., :3] for image in images]).clip(0, 1))
        axes.set(xticks=[], yticks=[])
        axes.set_ylabel(_plain(title), rotation=0, ha="right", va="center", fontsize=9)
    return figure


def curves(rows: Rows, x: str, y: str, line: str, panel: str, log_x: bool = False) -> Figure:
    """The mean of `y` against `x`: a panel for each `panel`, and a curve for each `line`."""
    panels = _values(rows, panel)
    figure = Figure(figsize=(1.5 + 3.6 * len(panels), 3.6), layout="constrained")
    for axes, value in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels):
        for name in _values(rows, line):
            own = [row for row in rows if row[panel] == value and row[line] == name]
            xs = sorted(_values(own, x))
            means = [np.mean([row[y] for row in own if row[x] == at]) for at in xs]
            axes.plot(xs, means, marker="o", label=_plain(name))
        axes.set(title=_plain(f"{panel} {value}"), xlabel=x, xscale="log" if log_x else "linear")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel(y)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def bars(rows: Rows, group: str, columns: Sequence[str], label: str) -> Figure:
    figure = Figure(figsize=(3 + 0.25 * len(rows) * (len(columns) + 1), 3.6), layout="constrained")
    axes, at, width = figure.subplots(), np.arange(len(rows)), 0.85 / len(columns)
    for index, column in enumerate(columns):
        axes.bar(at + index * width, [row[column] for row in rows], width, label=_plain(column))
    axes.set_xticks(at + 0.425 - width / 2, [_plain(row[group]) for row in rows])
    axes.set_ylabel(label)
    figure.legend(loc="outside right upper")
    return figure
