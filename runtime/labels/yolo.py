"""Ultralytics YOLO: labels/<split>/<image>.txt and data.yaml."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_text
from gddne.runtime.labels.label import ImageLabels, Label, box_between
from gddne.runtime.labels.masks import Polygons, rectangle
from gddne.runtime.labels.outlines import bridged
from gddne.runtime.labels.reading import reading
from gddne.runtime.labels.writer import File, Tables, Writer, write_lines
from gddne.runtime.tables import number_of

SIGNATURE = re.compile(r"\A\s*\d+(\.0*)?([^\S\n]+[-+\d.,eE]+){4}")
FOUR_NUMBERS = re.compile(r"(\d[\d.]*[\s,;]+){3}\d")
SLACK = 0.02  # of a side, by which a keypoint may lie outside its box, and a box outside the photo
# A keypoint counts as seen from this confidence. Numbers are taken for confidences if they
# usually exceed both the coordinates before them and the floor, by the margin.
SEEN, CONFIDENCE_FLOOR, CONFIDENCE_MARGIN = 0.5, 0.65, 0.1
NEAR_CORNER, MIDST = 1.25, 0.25  # distances from the middle of an outline, over its size


@dataclass(frozen=True)
class Yolo(Writer):
    segments: bool = False
    folder: str = ""  # with its slash, if another of these formats has the dataset's top

    def numbers(self, label: Label, size_wh: tuple[int, int]) -> list[float]:
        if self.segments:  # Ultralytics would read a box's row among them as two corners
            outline = bridged(label.mask.polygons) if label.mask else rectangle(label.xyxy)
            return (outline / size_wh).ravel().tolist()
        (x, y, w, h), (width, height) = label.xywh, size_wh
        return [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]

    def row(self, label: Label, size_wh: tuple[int, int]) -> str:
        numbers = self.numbers(label, size_wh)
        return f"{label.category}{' %.6f' * len(numbers) % tuple(numbers)}\n"

    def add(self, image: ImageLabels, split: str) -> Iterable[File]:
        size = image.size_wh or (1, 1)
        rows = (self.row(label, size) for label in image.labels if not label.crowd)
        yield File(f"{self.folder}labels/{split}/{image.stem}.txt", "".join(rows).encode())

    def finish(self, tables: Tables, splits: list[str]) -> None:
        """With no `path`, the dataset can move. A split that has no images is left blank."""
        names = [json.dumps(name, ensure_ascii=False) for name in self.classes]
        write_lines(
            self.out / self.folder / "data.yaml",
            (f"{split}:" + f" images/{split}" * (split in splits) for split in ("train", "val")),
            ["names:"],
            (f"  {index}: {name}" for index, name in enumerate(names)),
        )


def read_yolo(
    paths: list[Path], classes: tuple[str, ...], task: str | None = None
) -> list[ImageLabels | None]:
    """The files of one set, whose rows are all of one `task`: pose, segment, or None if unknown.

    A file of prose, such as a caption, gives None.
    """
    files = [_rows(path, classes) for path in paths]
    longer = [(p, row[1:]) for p, rows in zip(paths, files) for row in rows or () if len(row) > 6]
    boxes = task == "pose" or (not task and _start_with_boxes(longer))
    return [
        None
        if rows is None
        else ImageLabels("", (1, 1), tuple(_label(r, boxes) for r in rows), classes)
        for rows in files
    ]


def _rows(path: Path, classes: tuple[str, ...]) -> list[list[float]] | None:
    rows, text = list[list[float]](), read_text(path)
    with reading(path, "YOLO"):
        for number, line in enumerate(text.split("\n"), 1):
            if not (words := line.split()):
                continue
            try:
                row = list(map(number_of if "," in line else float, words))
            except ValueError:
                if not (rows or FOUR_NUMBERS.search(text)):
                    return None
                raise ValueError(f"line {number} has more than numbers") from None
            if not classes:
                cause = "it has class numbers, but no file says which class each is"
                remedy = "Put a data.yaml or classes.txt with it, or pass --classes."
                raise GddneError(path, cause, remedy)
            is_class = row[0] % 1 == 0 and 0 <= row[0] < len(classes)
            if not (is_class and len(row) >= 5 and math.isfinite(sum(row))):
                needs = f"a class below {len(classes)}, then a box or an outline"
                raise ValueError(f"line {number} needs {needs}")
            rows.append(row)
    return rows


def _start_with_boxes(rows: list[tuple[Path, list[float]]]) -> bool:
    """Whether rows that are longer than a box are a box and its keypoints or its track.

    If not, they are outlines.
    """
    if len({len(row) for _, row in rows}) != 1:  # every object of a set has the same keypoints
        return False
    table = np.array([row for _, row in rows])
    centre, size, rest = table[:, None, :2], table[:, None, 2:4], table[:, 4:]
    if rest.shape[1] == 2 and (rest[:, 1] >= 1).all() and not (rest[:, 1] % 1).any():
        return True  # a score, and the number of a track

    def inside_boxes(points: np.ndarray, unseen: Any) -> bool:
        inside = (abs(points - centre) <= size / 2 + SLACK).all(2) | unseen
        return bool(inside.all() and (abs(centre - 0.5) + size / 2 <= 0.5 + SLACK).all())

    # A keypoint is x, y and a visibility or a confidence. A score and a track may follow them.
    if rest.shape[1] == 3 or rest.shape[1] > 5:
        triples = rest[:, : rest.shape[1] // 3 * 3].reshape(len(rest), -1, 3)
        points, third = triples[..., :2], triples[..., 2]
        flags, seen = np.isin(third, (0, 1, 2)).all(), third >= SEEN
        # In an outline, every third number is a coordinate like those beside it.
        excess = third[seen] - points[seen].max(1).clip(CONFIDENCE_FLOOR)
        apart = seen.any() and np.median(excess) > CONFIDENCE_MARGIN
        if (flags and third.max() == 2) or ((flags or apart) and inside_boxes(points, ~seen)):
            return True
    if rest.shape[1] % 2:
        return False
    points = rest.reshape(len(rest), -1, 2)
    if not inside_boxes(points, ~points.any(2)):
        return False
    # An outline's second corner is near the others, and its first is not in their midst.
    others = np.concatenate([centre, points], 1)
    low, high = others.min(1, keepdims=True), others.max(1, keepdims=True)
    middle, reach = (low + high) / 2, (high - low).max(2, keepdims=True)
    second_is_near = (abs(size - middle) < NEAR_CORNER * reach).all()
    if second_is_near and (abs(centre - middle) > MIDST * reach).any(2).all():
        return False
    remedy = f"Put `kpt_shape: [{points.shape[1]}, 2]` or `task: segment` in the set's data.yaml."
    raise GddneError(rows[0][0], "its rows could be outlines, or boxes with keypoints", remedy)


def _label(row: list[float], starts_with_box: bool) -> Label:
    category, numbers = int(row[0]), row[1:5] if starts_with_box else row[1:]
    last = numbers.pop() if len(numbers) % 2 else None  # a score, or the number of a track
    score = last if last is not None and last <= 1 else None
    if len(numbers) == 4:
        x, y, width, height = numbers
        box = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return Label(category, box, score=score)
    mask = Polygons([np.array(numbers).reshape(-1, 2)])
    return Label(category, mask.bounds, mask, score=score)
