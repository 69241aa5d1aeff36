"""A dataset folder: the record of what made it, and the chunks that are done."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.files import entries, locked, read_json, write_file, write_json
from gddne.runtime.jobs.settings import Job
from gddne.runtime.labels.writer import Row, Tables, write_lines

FORMAT_VERSION = 1
RECORD, WORK = "dataset.json", ".gddne"
BEGUN = "begun"  # holds a file named after the end of each chunk that may have written images


@dataclass(frozen=True)
class Chunk:
    """The unit of work. It is done once its fragment, which holds its rows of labels, exists."""

    out: Path
    number: int
    indices: range
    kind: str = ""  # real photos have chunks of their own

    @property
    def name(self) -> str:
        return f"{self.kind}{self.number:06}"

    @property
    def fragment(self) -> Path:
        """Named after its length, so that a short last chunk is done again when the count grows."""
        return self.out / WORK / f"{self.name}-{len(self.indices)}.txt"

    def commit(self, work: Callable[[], Iterable[Row]]) -> None:
        """Do `work`, unless another process gets there first."""
        with locked(self.out / WORK / "locks" / self.name, wait=True):
            if not self.fragment.exists():
                if not self.kind:
                    write_file(self.out / WORK / BEGUN / str(self.indices.stop), "")
                write_lines(self.fragment, [f"{table}\t{line}" for table, line in work()])


def chunks_of(out: Path, count: int, size: int, kind: str = "") -> list[Chunk]:
    starts = enumerate(range(0, count, size))
    return [Chunk(out, n, range(start, min(start + size, count)), kind) for n, start in starts]


def still_to_do(chunks: list[Chunk], job: Job) -> list[Chunk]:
    part, parts = job.shard or (0, 1)
    return [chunk for chunk in chunks[part % parts :: parts] if not chunk.fragment.exists()]


def tables_of(chunks: list[Chunk]) -> Tables:
    def lines(table: str) -> Iterator[str]:
        prefix = f"{table}\t"
        for chunk in chunks:
            with chunk.fragment.open(encoding="utf-8", newline="\n") as file:
                yield from (line[len(prefix) : -1] for line in file if line.startswith(prefix))

    return lines


def differences(out: Path, identity: dict[str, Any]) -> list[str] | None:
    """The settings in which the dataset at `out` differs, or None if no dataset is there."""
    if not (out / RECORD).is_file():
        return None
    record = read_json(out / RECORD)
    check_version(out / RECORD, record.get("format_version"), FORMAT_VERSION)
    saved = record.get("settings")
    if not isinstance(saved, dict) or not isinstance(record.get("count"), int):
        raise GddneError(out / RECORD, "it is damaged", "Choose another --out.")
    return [key for key in identity if saved.get(key) != identity[key]]


def _is_the_users(out: Path) -> bool:
    return out.is_dir() and bool(entries(out)) and not (out / RECORD).is_file()


def is_free_for(out: Path, identity: dict[str, Any]) -> bool:
    """Whether `out` is new, empty, or this same dataset."""
    return not (out.is_file() or _is_the_users(out) or differences(out, identity))


@contextmanager
def claimed(out: Path, identity: dict[str, Any], job: Job) -> Iterator[tuple[int, Path]]:
    """Take `out` for this job. Yield the dataset's count, and a path for a scratch file."""
    if _is_the_users(out):
        raise GddneError(
            out, "it has files that gddne did not write", "Choose a new or empty --out."
        )
    tag = f"shard-{job.shard[0] % job.shard[1]}-of-{job.shard[1]}" if job.shard else "all"
    scratch = out / WORK / f"{tag}.bank"
    with locked(out / f".{tag}.lock"):
        with locked(out / WORK / "record.lock", wait=True):
            count = _record(out, identity, job.count)
        try:
            yield count, scratch
        finally:
            scratch.unlink(missing_ok=True)
        for bank in () if job.shard else (out / WORK).glob("*shard-*.bank"):  # of killed shards
            with suppress(GddneError), locked(out / f".{bank.stem.rpartition('.')[2]}.lock"):
                bank.unlink(missing_ok=True)


def _record(out: Path, identity: dict[str, Any], count: int) -> int:
    changed = differences(out, identity)
    if changed:
        cause = f"it holds a dataset made with other {', '.join(changed[:6])}"
        raise GddneError(out, cause, "Choose another --out; this one is left as it is.")
    if changed is None:  # `rm -r out/*` leaves the hidden folder
        shutil.rmtree(out / WORK / BEGUN, ignore_errors=True)
    if not any((out / name).is_dir() for name in ("images", "shards")):
        for fragment in (out / WORK).glob("*.txt"):
            fragment.unlink()
    begun = max((int(path.name) for path in (out / WORK / BEGUN).glob("[0-9]*")), default=0)
    if begun > count:
        say(f"{out} has images up to {begun:,} already, and keeps that size.")
    count = max(count, begun)
    write_json(
        out / RECORD, {"format_version": FORMAT_VERSION, "count": count, "settings": identity}
    )
    return count
