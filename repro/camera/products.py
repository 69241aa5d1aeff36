"""What is to be found in a camera's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gddne.runtime.classes import listed_spellings
from gddne.runtime.console import quiet
from gddne.runtime.files import entries
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.cutouts import find_cutouts


@dataclass(frozen=True)
class Products:
    """The products' cut-outs, and the photos that the user has given for them."""

    sources: Sequence[Path]  # each has a capture's cut-outs, in a folder named as the class
    classes: Sequence[str]
    settings: SceneSettings
    sam_weights: Path | None = None

    def cutouts(self) -> list[list[Path]]:
        """Each class's, from all its captures."""
        folders = [each for source in self.sources for each in entries(source) if each.is_dir()]
        spellings = listed_spellings((folder.name for folder in folders), self.classes)
        named = [(spellings[each.name], path) for each in folders for path in find_cutouts(each)]
        return [[path for name, path in named if name == own] for own in self.classes]

    def scenes(self, count: int, style: Style) -> Scenes:
        """Their classes are in this order, and they show no labelled or validation photo."""
        plain = replace(self.settings, seed=0, val=0, real_train=None, chunk=count)
        with quiet():
            photos = Photos(list(self.classes), plain, style)
            return Scenes(self.sources, count, plain, style, photos)
