"""The paper's own record (section III.D): annotations/paper_<split>.csv."""

from collections.abc import Iterable

from gddne.runtime.labels.label import Scene
from gddne.runtime.labels.writer import Row, Tables, Writer, write_lines
from gddne.runtime.tables import csv_line


class Paper(Writer):
    def add(self, scene: Scene) -> Iterable[Row]:
        for label in scene.labels:
            if not label.crowd:
                line = csv_line(scene.file_name, *label.xywh, self.classes[label.category])
                yield f"paper_{scene.split}", line

    def finish(self, tables: Tables, splits: list[str]) -> None:
        for split in splits:
            path = self.out / "annotations" / f"paper_{split}.csv"
            write_lines(path, ["file,Xmin,Ymin,width,height,category"], tables(f"paper_{split}"))
