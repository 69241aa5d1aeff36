"""The paper's own record (section III.D): annotations/paper_<split>.csv."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gddne.runtime.labels.label import ImageLabels, Label, box_between
from gddne.runtime.labels.reading import Numbering, reading
from gddne.runtime.labels.writer import Row, Tables, Writer, write_lines
from gddne.runtime.tables import csv_line, number_of, read_table, text_of

COLUMNS = ("file", "Xmin", "Ymin", "width", "height", "category")
_HAS_COLUMNS = "".join(rf"(?=.*\b{column}\b)" for column in COLUMNS)
SIGNATURE = re.compile(f"^{_HAS_COLUMNS}.", re.IGNORECASE | re.MULTILINE)


class Paper(Writer):
    def add(self, image: ImageLabels, split: str) -> Iterable[Row]:
        for label in image.labels:
            if not label.crowd:
                line = csv_line(image.file_name, *label.xywh, self.classes[label.category])
                yield Row(f"paper_{split}", line)

    def finish(self, tables: Tables, splits: list[str]) -> None:
        for split in splits:
            path = self.out / "annotations" / f"paper_{split}.csv"
            write_lines(path, [csv_line(*COLUMNS)], tables(f"paper_{split}"))


def read_paper(path: Path) -> list[ImageLabels]:
    number, found = Numbering(path), defaultdict(list)
    for line, row in read_table(path, COLUMNS):
        with reading(path, f"CSV at line {line}"):
            x, y, width, height = (number_of(row[column]) for column in COLUMNS[1:5])
            box = box_between(x, y, x + width, y + height)
            found[text_of(row["file"])].append(Label(number(text_of(row["category"])), box))
    classes = number.classes
    return [ImageLabels(name, None, tuple(labels), classes) for name, labels in found.items()]
