"""A package's public names, which its `api` module imports when the first is asked for."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def from_api(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`."""

    def attribute(name: str) -> Any:
        # Python also asks here for a sub-module that it is about to import.
        if name != "__all__" and (name.startswith("_") or find_spec(f"{package}.{name}")):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.api"), name)

    return attribute, lambda: attribute("__all__")
