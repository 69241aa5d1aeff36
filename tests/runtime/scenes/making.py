"""Small scenes, and their labels, for the tests of each step."""

from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style


def scenes(source, count, name="paste", settings=None, **style):
    style = {"size": (160, 120), "background": "scene" if settings else "black"} | style
    return Scenes([source], count, SceneSettings(**settings or {}), make_style(name, **style))


def labels(*arguments, **style):
    return [label for scene in scenes(*arguments, **style) for label in scene.labels]
