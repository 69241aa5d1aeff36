"""Ultralytics YOLO: labels/<split>/<image>.txt and data.yaml."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from gddne.runtime.files import write_file
from gddne.runtime.labels.label import Label, Scene
from gddne.runtime.labels.masks import bridged
from gddne.runtime.labels.writer import Row, Tables, Writer, write_lines


@dataclass(frozen=True)
class Yolo(Writer):
    segments: bool = False

    def row(self, label: Label, size_wh: tuple[int, int]) -> str:
        if self.segments:
            numbers = (bridged(label.polygons) / size_wh).ravel().tolist()
        else:
            (x, y, w, h), (width, height) = label.xywh, size_wh
            numbers = [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]
        return f"{label.category}{' %.6f' * len(numbers) % tuple(numbers)}\n"

    def add(self, scene: Scene) -> Iterable[Row]:
        rows = (self.row(label, scene.size_wh) for label in scene.labels if not label.crowd)
        write_file(self.out / f"labels/{scene.split}/{scene.name}.txt", "".join(rows))
        return ()

    def finish(self, tables: Tables, splits: list[str]) -> None:
        """With no `path`, the dataset can move. Ultralytics insists on both splits."""
        names = [json.dumps(name, ensure_ascii=False) for name in self.classes]
        write_lines(
            self.out / "data.yaml",
            [f"train: images/{splits[0]}", f"val: images/{splits[-1]}", "names:"],
            (f"  {index}: {name}" for index, name in enumerate(names)),
        )
