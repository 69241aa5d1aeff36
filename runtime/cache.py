"""A cache, on the user's disk, of facts that are slow to work out from files."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson
from platformdirs import user_cache_path

from gddne.runtime.console import progress
from gddne.runtime.parallel import threaded

MOST_FACTS = 2_000_000  # past this the oldest are dropped
QUERY_SIZE = 500  # facts in one query, and so the most that a stopped run loses


def cached(
    work: Callable[[Any], Any], items: Sequence[Any], keys: Sequence[str | None], label: str
) -> list[Any]:
    """`work(item)` for each item, kept as JSON under `label` and the item's key.

    Nothing is kept if the key or the result is None. A broken cache costs only time.
    """
    facts: list[Any] = [None] * len(keys)
    names = [os.fsencode(f"{label} {key}") if key else None for key in keys]
    with suppress(sqlite3.Error, OSError), closing(_connect()) as store:
        for start in range(0, len(keys), QUERY_SIZE):
            batch = names[start : start + QUERY_SIZE]
            query = f"SELECT key, value FROM facts WHERE key IN ({','.join('?' * len(batch))})"
            found = dict(store.execute(query, batch))
            facts[start : start + QUERY_SIZE] = (orjson.loads(found.get(n, "null")) for n in batch)
    missing, fresh = [index for index, fact in enumerate(facts) if fact is None], []
    to_do = [items[index] for index in missing]
    results = map(work, to_do)
    if len(to_do) > 1:
        results = progress(threaded(work, to_do), label, total=len(to_do))
    for fact, index in zip(results, missing):
        facts[index] = fact
        if names[index] and fact is not None:
            fresh.append((names[index], orjson.dumps(fact)))
        if fresh and (len(fresh) == QUERY_SIZE or index == missing[-1]):
            _keep(fresh)
            fresh = []
    return facts


def cache_folder() -> Path:
    return Path(os.environ.get("GDDNE_CACHE") or user_cache_path("gddne", appauthor=False))


def _connect() -> sqlite3.Connection:
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(folder / "files.sqlite")
    store.execute("CREATE TABLE IF NOT EXISTS facts (key BLOB PRIMARY KEY, value BLOB)")
    return store


def _keep(rows: Sequence[tuple[bytes | None, bytes]]) -> None:
    with suppress(sqlite3.Error, OSError), closing(_connect()) as store, store:
        store.executemany("REPLACE INTO facts VALUES (?, ?)", rows)
        oldest = "(SELECT max(rowid) FROM facts) - ?"
        store.execute(f"DELETE FROM facts WHERE rowid <= {oldest}", [MOST_FACTS])
