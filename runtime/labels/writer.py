"""What every label format does."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gddne.runtime.files import atomic
from gddne.runtime.labels.label import Scene

Row = tuple[str, str]  # (table, one line of text)
Tables = Callable[[str], Iterator[str]]  # a table's lines, from all the chunks in order


@dataclass(frozen=True)
class Writer:
    out: Path
    classes: tuple[str, ...]

    def add(self, scene: Scene) -> Iterable[Row]:
        """In a worker: write this scene's own files, and give its rows of the shared ones."""
        raise NotImplementedError

    def finish(self, tables: Tables, splits: list[str]) -> None:
        """Once all chunks are done: write the shared files, a line at a time."""


def write_lines(path: Path, *parts: Iterable[str]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        for lines in parts:
            file.writelines(f"{line}\n" for line in lines)
