"""A chunk is a range of images made together. Its fragment is the file that marks it done."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from gddne.runtime.files import atomic, locked, write_file
from gddne.runtime.jobs.settings import Job
from gddne.runtime.labels.writer import File, Row, Tables, write_lines

WORK = ".gddne"
BEGUN = "begun"  # holds a file named after the end of each chunk that may have written images


@dataclass(frozen=True)
class Chunk:
    out: Path
    number: int
    indices: range
    kind: str = ""  # real photos have chunks of their own

    @property
    def name(self) -> str:
        return f"{self.kind}{self.number:06}"

    @property
    def fragment(self) -> Path:
        """Its first line has the count and each file's checksum. The rows of labels follow."""
        return self.out / WORK / f"{self.name}.txt"

    def _record(self) -> dict[str, Any]:
        try:
            with self.fragment.open("rb") as file:
                return orjson.loads(file.readline())
        except FileNotFoundError, orjson.JSONDecodeError:
            return {"count": 0, "files": {}}

    def is_done(self) -> bool:
        """False if one of its files is gone, or if it was the last and the count has grown."""
        record, out = self._record(), f"{self.out}{os.sep}"
        present = (os.access(out + name, os.F_OK) for name in record["files"])
        return record["count"] == len(self.indices) and all(present)

    def commit(self, work: Callable[[], Iterable[Row | File]]) -> None:
        """Do `work` and write its files, unless another process gets there first."""
        with locked(self.out / WORK / "locks" / self.name, wait=True):
            if self.is_done():
                return
            if not self.kind:
                write_file(self.out / WORK / BEGUN / str(self.indices.stop), "")
            earlier, checksums, lines = self._record()["files"], dict[str, int](), []
            for made in work():
                if isinstance(made, Row):
                    lines.append("\t".join(made))
                    continue
                checksum = checksums[made.link] if made.link else zlib.crc32(made.content or b"")
                checksums[made.name] = checksum
                changed = earlier.get(made.name, checksum) != checksum
                # The user may have corrected a file, so it stays unless we would now make another.
                if changed or not (self.out / made.name).exists():
                    self._write(made)
            record = orjson.dumps({"count": len(self.indices), "files": checksums})
            write_lines(self.fragment, [record.decode()], lines)

    def _write(self, file: File) -> None:
        if file.content is not None:
            write_file(self.out / file.name, file.content)
        elif file.link:
            with atomic(self.out / file.name) as partial:
                partial.unlink(missing_ok=True)
                try:
                    partial.hardlink_to(self.out / file.link)
                except OSError:  # a file system without links
                    shutil.copyfile(self.out / file.link, partial)


def chunks_of(out: Path, count: int, size: int, kind: str = "") -> list[Chunk]:
    starts = enumerate(range(0, count, size))
    return [Chunk(out, n, range(start, min(start + size, count)), kind) for n, start in starts]


def still_to_do(chunks: list[Chunk], job: Job) -> list[Chunk]:
    part, parts = job.shard or (0, 1)
    return [chunk for chunk in chunks[part % parts :: parts] if not chunk.is_done()]


def tables_of(chunks: list[Chunk]) -> Tables:
    def lines(table: str) -> Iterator[str]:
        prefix = f"{table}\t"
        for chunk in chunks:
            with chunk.fragment.open(encoding="utf-8", newline="\n") as file:
                yield from (line[len(prefix) : -1] for line in file if line.startswith(prefix))

    return lines
