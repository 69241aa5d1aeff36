"""Declare a setting once; its flag, default, range, help and saved form all follow.

Nothing here, or in a module that declares settings, imports NumPy: `--help` must stay instant.
"""

import dataclasses
import json
import math
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.help import SectionOption

PATH = click.Path(path_type=Path)


class Number(click.FloatRange):
    """A float within bounds. Unlike click's, it refuses NaN."""

    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Span(click.ParamType):
    """`1-4`, `-10-30` or one number, as (low, high)."""

    name = "low-high"

    def __init__(self, each: click.ParamType) -> None:
        self.each = each

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, Any]:
        ends = value if isinstance(value, list | tuple) else re.split(r"(?<=\d)-", str(value))
        numbers = [self.each.convert(end, param, ctx) for end in ends]
        if len(numbers) not in (1, 2) or numbers[0] > numbers[-1]:
            self.fail(f"{value} is not a range such as 1-4.", param, ctx)
        return numbers[0], numbers[-1]


class Several(click.ParamType):
    """Values joined by a separator, as a tuple: `0,15,30` or `640x480`."""

    def __init__(
        self, each: click.ParamType, separator: str = ",", count: int | None = None, name: str = ""
    ) -> None:
        self.each, self.separator, self.count = each, separator, count
        self.name = name or separator.join(["a", "b"] if count == 2 else ["a", "b", "..."])

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            value = [part.strip() for part in str(value).split(self.separator)]
        if self.count not in (None, len(value)):
            self.fail(f"it needs {self.count} values joined by '{self.separator}'.", param, ctx)
        return tuple(self.each.convert(part, param, ctx) for part in value)


class PerName(click.ParamType):
    """`cup=2,can=0.5`, or a mapping, as a dict."""

    name = "name=value,..."

    def __init__(self, each: click.ParamType) -> None:
        self.each = each

    def convert(self, value: Any, param: Any, ctx: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            pairs = [part.rpartition("=") for part in str(value).split(",")]
            if not all(name for name, _, _ in pairs):
                self.fail(f"{value} is not a list such as cup=2,can=0.5.", param, ctx)
            value = {name.strip(): number for name, _, number in pairs}
        return {str(name): self.each.convert(each, param, ctx) for name, each in value.items()}


def setting(default: Any, kind: click.ParamType, help: str, section: str = "") -> Any:
    """A field of a `Settings` dataclass. A default of None means "not set".

    `section` lists it in the help under a heading other than its class's.
    """
    metadata = {"kind": kind, "help": help, "section": section}
    return dataclasses.field(default=default, metadata=metadata)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses of `setting`s. Python callers get the flags' own checks."""

    section: ClassVar[str] = "Options"  # their heading in a command's help

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is None and field.default is None:
                continue
            try:
                converted = field.metadata["kind"].convert(value, None, None)
            except (click.BadParameter, TypeError, AttributeError, OverflowError) as error:
                raise GddneError(flag(field.name), str(error), field.metadata["help"]) from None
            object.__setattr__(self, field.name, converted)

    @classmethod
    def given(cls, flags: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a command's flags that belong to this class and that the user passed."""
        names = {field.name for field in dataclasses.fields(cls)}
        return {name: value for name, value in flags.items() if name in names and value is not None}

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        return cls(**cls.given(flags))

    @classmethod
    def from_file(cls, path: Path, also: Collection[str] = ()) -> dict[str, Any]:
        """The checked settings of a YAML file whose keys are flags, or those of `also`."""
        from gddne.runtime.files import read_yaml

        saved = read_yaml(path)
        if not isinstance(saved, Mapping):
            raise GddneError(path, "it is not a settings file", "Write `flag: value` on each line.")
        found = {key.replace("-", "_"): value for key, value in saved.items() if value != "null"}
        names = [field.name for field in dataclasses.fields(cls)]
        if unknown := sorted(found.keys() - {*names, *also}):
            raise GddneError(path, f"{unknown[0]} is not a setting", f"Use {', '.join(names)}.")
        try:
            cls.from_flags(found)
        except GddneError as error:
            raise GddneError(path, f"{error.subject[2:]}: {error.cause}", error.remedy) from None
        return found

    def saved(self) -> dict[str, Any]:
        """The values as JSON would give them back."""
        return json.loads(json.dumps(dataclasses.asdict(self), default=str))


def options(
    settings: type[Settings], skip: Collection[str] = (), **defaults: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a click command one flag for each setting. A flag left out arrives as None."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for field in reversed(dataclasses.fields(settings)):
            if field.name in skip:
                continue
            kind, text, name = field.metadata["kind"], field.metadata["help"], flag(field.name)
            default = defaults.get(field.name, field.default)
            if isinstance(default, tuple):
                default = getattr(kind, "separator", "-").join(map(str, default))
            if default is not None and default is not False and default != "":
                text += f"  [default: {default}]"
            if kind is click.BOOL:
                name += f"/--no-{name[2:]}" if default else ""
            command = click.option(
                name,
                field.name,
                cls=SectionOption,
                section=field.metadata["section"] or settings.section,
                type=kind,
                is_flag=kind is click.BOOL or None,
                default=defaults.get(field.name),
                help=text,
            )(command)
        return command

    return decorate
