"""What the readers of all the formats share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from gddne.runtime.classes import class_name
from gddne.runtime.errors import GddneError

BAD_VALUE = (TypeError, ValueError, IndexError, AttributeError, ArithmeticError, ParseError)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn a missing or malformed value into an error that names the file."""
    try:
        yield
    except (KeyError, *BAD_VALUE) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else error
        raise GddneError(path, f"it is not valid {kind}: {why}", "Mend or move it.") from None


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Some tools write 0, or nothing, for a size that they did not look up."""
    size = round(float(width or 0)), round(float(height or 0))
    return size if min(size) > 0 else None


def text_in(value: Any) -> str:
    """A class may be named by a number, but null names none."""
    return "" if value is None else str(value)


def flag_of(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def number_or_none(value: Any) -> float | None:
    return None if value in (None, "") else float(value)


class Numbering:
    """Categories for a format that names each label's class and has no list of them."""

    def __init__(self, origin: Path) -> None:
        self._origin, self._numbers = origin, dict[str, int]()

    def __call__(self, name: str) -> int:
        return self._numbers.setdefault(class_name(name, self._origin), len(self._numbers))

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self._numbers)
