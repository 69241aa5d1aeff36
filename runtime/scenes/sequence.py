"""Scenes as a plain Python sequence, for training without writing a dataset."""

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gddne.runtime.console import say
from gddne.runtime.parallel import default_workers
from gddne.runtime.scenes.compose import WorkerCache, compose
from gddne.runtime.scenes.inputs import Inputs
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # not from a DataLoader's forked worker
        shutil.rmtree(folder, ignore_errors=True)


class Scenes(Sequence[Scene]):
    """Item N is the scene that `render_scenes` would write as N + 1, JPEG loss included.

    It can be pickled to a DataLoader's workers, which share one temporary bank of views.
    """

    def __init__(
        self,
        sources: Iterable[Path],
        count: int,
        settings: SceneSettings,
        style: Style | None = None,
        photos: Photos | None = None,
    ) -> None:
        inputs = Inputs(sources, settings, style or Style(), photos)
        folder = tempfile.mkdtemp("-gddne")
        weakref.finalize(self, _remove, folder, os.getpid())
        self.classes, self._count = inputs.classes, count
        self._composer = inputs.composer(Path(folder, "bank"), [range(count)], default_workers())
        self._cache: WorkerCache | None = None

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        picked = range(self._count)[index]
        if isinstance(picked, range):
            return [self[each] for each in picked]
        self._cache = self._cache or WorkerCache(self._composer)
        composer = self._composer.for_chunk(picked // self._composer.chunk)
        scene = compose(composer, self._cache, picked)
        while self._cache.backgrounds.faults:
            say(self._cache.backgrounds.faults.pop())
        return replace(scene, image=np.array(Image.open(io.BytesIO(scene.jpeg))))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_cache": None}
