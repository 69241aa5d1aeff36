"""`repro`: capture, train, evaluate, build, and the experiments of both papers."""

from typing import TYPE_CHECKING

from gddne.runtime.lazy import from_api

if TYPE_CHECKING:
    from gddne.repro.api import *  # noqa: F403
else:
    __getattr__, __dir__ = from_api(__name__)
