"""Finding, writing and locking files so that no run leaves half of one behind."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from natsort import natsort_keygen, ns

from gddne.runtime.errors import GddneError

SYSTEM_NAMES = frozenset(
    {"__macosx", "@eadir", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "lost+found"}
)
START_BYTES = 1 << 16  # of a file, which are enough to tell its format
natural_key = natsort_keygen(key=lambda path: (str(path).casefold(), str(path)), alg=ns.INT)


def is_hidden(name: str) -> bool:
    """Whether an operating system or a writer of ours left this entry, not the user."""
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def name_key(name: str) -> str:
    """One spelling for file names that macOS or Windows takes to be the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _listed(folder: Path) -> list[os.DirEntry[str]]:
    if folder.is_file():
        raise GddneError(
            folder, "it is a file, and a folder is needed", "Put it in one, and name that."
        )
    if not folder.is_dir():
        raise GddneError(folder, "there is no such folder", "Check the path.")
    with os.scandir(folder) as found:
        visible = [entry for entry in found if not is_hidden(entry.name)]
    return sorted(visible, key=lambda entry: natural_key(entry.name))


def entries(folder: Path) -> list[Path]:
    """What a folder visibly holds, in natural order: img2 before img10."""
    return [folder / entry.name for entry in _listed(folder)]


def find_files(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The visible files at any depth, or those that end in one of the lower-case `suffixes`."""
    found: list[Path] = []
    for entry in _listed(folder):
        path = folder / entry.name
        if not entry.is_dir():
            found += [path] if suffixes is None or path.suffix.lower() in suffixes else []
        elif not links_back(entry, folder):
            found += find_files(path, suffixes)
    return found


def links_back(entry: os.DirEntry[str], folder: Path) -> bool:
    """Whether `entry` is a link to `folder` or to a folder above it."""
    return entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())


@contextmanager
def atomic(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `path` only if the block ends well.

    The hidden name is fixed, so a rerun overwrites what a killed run left. Two writers of one
    path must therefore exclude each other with `locked`. `durable` also survives a power cut.
    """
    partial = path.with_name(f".partial.{path.name}")
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError):
            raise unwritable(path, error) from error
        raise


def unwritable(path: Path, error: OSError) -> GddneError:
    return GddneError(
        path,
        f"it cannot be written ({os.strerror(error.errno) if error.errno else error})",
        "Free some space or choose another place, then run the same command again.",
    )


def write_file(path: Path, content: bytes | memoryview | str) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, value: object) -> None:
    write_file(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_text(path: Path) -> str:
    """Unicode text in any of its encodings, with every line ending in a line feed alone."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise GddneError(path, f"it cannot be read ({error.strerror})", "Check the path.") from None
    except UnicodeDecodeError:
        raise GddneError(path, "it is not UTF-8 text", "Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: Path, whole: bool = False) -> str:
    """The start of any file as text, to tell its format by, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            content = file.read(-1 if whole else START_BYTES)
    except OSError:
        return ""
    return content.decode(json.detect_encoding(content), "replace").replace("\r", "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise GddneError(path, f"it is not valid JSON ({error})", "Mend or replace it.") from None
    if not isinstance(value, dict):
        raise GddneError(path, "it does not hold a JSON object", "Mend or replace it.")
    return value


def read_yaml(path: Path) -> Any:
    """Every scalar stays a string, so that a class called `no` or `007` keeps its name."""
    import yaml

    try:
        return yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = f"it is not valid YAML ({' '.join(str(error).split())[:200]})"
        raise GddneError(path, cause, "Mend or replace it.") from None


@contextmanager
def locked(lock: Path, wait: bool = False) -> Iterator[None]:
    """Be the only process at work behind the file `lock`. A killed holder frees it."""
    held = FileLock(lock)
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        held.acquire(timeout=-1 if wait else 1)
    except Timeout:
        raise GddneError(
            lock.parent, "another gddne command is writing here", "Wait for it, or stop it."
        ) from None
    except OSError as error:
        raise unwritable(lock.parent, error) from error
    try:
        yield
    finally:
        held.release()


def digest(*parts: bytes | memoryview | str) -> str:
    """A short name for this content."""
    state = hashlib.sha256()
    for part in parts:
        state.update(part.encode(errors="surrogateescape") if isinstance(part, str) else part)
        state.update(b"\0")
    return state.hexdigest()[:16]


def check_apart(out: Path, *inputs: Path | None) -> None:
    """Output inside an input folder would be read back as input."""
    for folder in filter(None, inputs):
        if out.resolve().is_relative_to(Path(folder).resolve()):
            raise GddneError(
                out, f"it lies inside the input {folder}", "Choose an --out elsewhere."
            )
