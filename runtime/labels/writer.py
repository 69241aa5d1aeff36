"""What the writers of all the formats share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import orjson

from gddne.runtime.files import atomic
from gddne.runtime.labels.label import ImageLabels


class Row(NamedTuple):
    """A line of a file that many images share."""

    table: str
    line: str


class File(NamedTuple):
    """A file of the dataset. With no content and no link, its maker has written it already."""

    name: str  # its path within the dataset
    content: bytes | None = None
    link: str | None = None  # the name of an earlier file that has the same content


Tables = Callable[[str], Iterator[str]]  # a table's lines, from all the chunks in order


@dataclass(frozen=True)
class Writer:
    out: Path
    classes: tuple[str, ...]
    marks_crowds: ClassVar[bool] = False  # whether the format can say that a region does not count

    def add(self, image: ImageLabels, split: str) -> Iterable[Row | File]:
        """In a worker: this image's own files, and its rows of the shared ones."""
        raise NotImplementedError

    def finish(self, tables: Tables, splits: list[str]) -> None:
        """Once all chunks are done: write the shared files, a line at a time."""


def image_path(image: ImageLabels, split: str) -> str:
    return f"images/{split}/{image.file_name}"


def compact_json(value: object) -> bytes:
    return orjson.dumps(value, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY)


def write_lines(path: Path, *parts: Iterable[str]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        for lines in parts:
            file.writelines(f"{line}\n" for line in lines)
