"""What `gddne.runtime` offers. It is imported at first use, so that `--help` stays instant."""

from gddne.runtime.errors import GddneError
from gddne.runtime.jobs.scenes import render_scenes
from gddne.runtime.jobs.settings import Job, Output, ViewSettings
from gddne.runtime.jobs.views import render_views
from gddne.runtime.labels.label import Label
from gddne.runtime.model.choose import open_model
from gddne.runtime.model.info import describe
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style, make_style

__all__ = [
    "GddneError",
    "Job",
    "Label",
    "ModelSettings",
    "Output",
    "Scene",
    "SceneSettings",
    "Scenes",
    "Style",
    "ViewSettings",
    "describe",
    "make_style",
    "open_model",
    "render_scenes",
    "render_views",
]
