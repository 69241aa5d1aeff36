"""Ultralytics YOLO: labels/<split>/<image>.txt and data.yaml."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_text
from gddne.runtime.labels.label import ImageLabels, Label, box_between
from gddne.runtime.labels.masks import Polygons, rectangle
from gddne.runtime.labels.outlines import bridged
from gddne.runtime.labels.reading import reading
from gddne.runtime.labels.writer import File, Tables, Writer, write_lines
from gddne.runtime.tables import number_of

SIGNS = re.compile(r"\A\s*\d+(\.0*)?([^\S\n]+[-+\d.,eE]+){4}")
SLACK = 0.02  # of a side, by which a keypoint may lie outside its box, and a box outside the photo


@dataclass(frozen=True)
class Yolo(Writer):
    segments: bool = False

    def row(self, label: Label, size_wh: tuple[int, int]) -> str:
        if self.segments:  # Ultralytics would read a box's row among them as two corners
            outline = bridged(label.mask.polygons) if label.mask else rectangle(label.xyxy)
            numbers = (outline / size_wh).ravel().tolist()
        else:
            (x, y, w, h), (width, height) = label.xywh, size_wh
            numbers = [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]
        return f"{label.category}{' %.6f' * len(numbers) % tuple(numbers)}\n"

    def add(self, image: ImageLabels, split: str) -> Iterable[File]:
        size = image.size_wh or (1, 1)
        rows = (self.row(label, size) for label in image.labels if not label.crowd)
        yield File(f"labels/{split}/{image.stem}.txt", "".join(rows).encode())

    def finish(self, tables: Tables, splits: list[str]) -> None:
        """With no `path`, the dataset can move. A split that has no images is left blank."""
        names = [json.dumps(name, ensure_ascii=False) for name in self.classes]
        write_lines(
            self.out / "data.yaml",
            (f"{split}:" + f" images/{split}" * (split in splits) for split in ("train", "val")),
            ["names:"],
            (f"  {index}: {name}" for index, name in enumerate(names)),
        )


def read_yolo(
    paths: list[Path], classes: tuple[str, ...], task: str | None = None
) -> list[ImageLabels]:
    """The files of one set, whose rows are all of one `task`: pose, segment, or None if unknown."""
    files = [_rows(path, classes) for path in paths]
    longer = [(path, row[1:]) for path, rows in zip(paths, files) for row in rows if len(row) > 6]
    posed = task == "pose" or (not task and _has_keypoints(longer))
    return [
        ImageLabels("", (1, 1), tuple(_label(row, posed) for row in rows), classes)
        for rows in files
    ]


def _rows(path: Path, classes: tuple[str, ...]) -> list[list[float]]:
    rows: list[list[float]] = []
    with reading(path, "YOLO"):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if not (words := line.split()):
                continue
            try:
                row = list(map(number_of if "," in line else float, words))
            except ValueError:
                raise ValueError(f"line {number} has more than numbers") from None
            if not classes:
                cause = "it has class numbers, but no file says which class each is"
                remedy = "Put a data.yaml or classes.txt with it, or pass --classes."
                raise GddneError(path, cause, remedy)
            if len(row) < 5 or row[0] % 1 or not 0 <= row[0] < len(classes) or sum(row) * 0:
                needs = f"a class below {len(classes)}, then a box or an outline"
                raise ValueError(f"line {number} needs {needs}")
            rows.append(row)
    return rows


def _has_keypoints(rows: list[tuple[Path, list[float]]]) -> bool:
    """Whether rows that are longer than a box are a box and its keypoints, and not outlines."""
    if len({len(row) for _, row in rows}) != 1:  # every object of a set has the same keypoints
        return False
    table = np.array([row for _, row in rows])
    centre, size, rest = table[:, None, :2], table[:, None, 2:4], table[:, 4:]

    def inside_boxes(points: np.ndarray) -> bool:
        inside = (abs(points - centre) <= size / 2 + SLACK).all(2) | ~points.any(2)
        return bool(inside.all() and (abs(centre - 0.5) + size / 2 <= 0.5 + SLACK).all())

    if rest.shape[1] % 3 == 0:  # x, y and a visibility of 0, 1 or 2
        x_y_visibility = rest.reshape(len(rest), -1, 3)
        visibility = x_y_visibility[..., 2]
        if np.isin(visibility, (0, 1, 2)).all() and (
            visibility.max() == 2 or inside_boxes(x_y_visibility[..., :2])
        ):
            return True
    if rest.shape[1] % 2 or not inside_boxes(points := rest.reshape(len(rest), -1, 2)):
        return False
    # An outline's second corner is near the others, and its first is not in their midst.
    others = np.concatenate([centre, points], 1)
    low, high = others.min(1, keepdims=True), others.max(1, keepdims=True)
    middle, reach = (low + high) / 2, (high - low).max(2, keepdims=True)
    if (abs(size - middle) < 1.25 * reach).all() and (abs(centre - middle) > reach / 4).any(
        2
    ).all():
        return False
    remedy = f"Put `kpt_shape: [{points.shape[1]}, 2]` or `task: segment` in the set's data.yaml."
    raise GddneError(rows[0][0], "its rows could be outlines, or boxes with keypoints", remedy)


def _label(row: list[float], posed: bool) -> Label:
    category, numbers = int(row[0]), row[1:5] if posed else row[1:]
    last = numbers.pop() if len(numbers) % 2 else None  # a score, or the number of a track
    score = last if last is not None and last <= 1 else None
    if len(numbers) == 4:
        x, y, width, height = numbers
        box = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return Label(category, box, score=score)
    mask = Polygons([np.array(numbers).reshape(-1, 2)])
    return Label(category, mask.bounds, mask, score=score)
