"""A dataset folder, and the record of what made it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.files import entries, locked, read_json, write_json
from gddne.runtime.jobs.chunks import BEGUN, WORK
from gddne.runtime.jobs.preview import PREVIEW
from gddne.runtime.jobs.settings import Job

FORMAT_VERSION = 1
RECORD = "dataset.json"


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
    """Write the record, unless it is another dataset's. The count returned covers all images."""
    changed = differences(out, identity)
    if changed:
        cause = f"it holds a dataset made with other {', '.join(changed[:6])}"
        if "scene_version" in changed and "kind" not in changed:
            cause = "it holds a dataset of another release, whose scenes this one does not make"
        raise GddneError(out, cause, "Choose another --out; this one is left as it is.")
    if changed is None:  # `rm -r out/*` leaves the hidden folder
        shutil.rmtree(out / WORK / BEGUN, ignore_errors=True)
        for fragment in (out / WORK).glob("*.txt"):
            fragment.unlink()
    begun = max((int(path.name) for path in (out / WORK / BEGUN).glob("[0-9]*")), default=0)
    if changed is not None and not (out / WORK / BEGUN).exists() and (out / PREVIEW).exists():
        begun = read_json(out / RECORD)["count"]  # it was copied without its hidden folder
    if begun > count:
        say(f"{out} has images up to {begun:,} already, and keeps that size.")
    count = max(count, begun)
    write_json(
        out / RECORD, {"format_version": FORMAT_VERSION, "count": count, "settings": identity}
    )
    return count
