"""`gddne-render`: run a model, compose scenes, write labels. Needs no torch, onnx or h5py."""

from typing import TYPE_CHECKING

from gddne.runtime.lazy import from_api

if TYPE_CHECKING:
    from gddne.runtime.api import *  # noqa: F403
else:
    __getattr__, __dir__ = from_api(__name__)
