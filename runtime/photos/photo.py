"""A real photo, with the labels that came with it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gddne.runtime.files import digest
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import Pair
from gddne.runtime.labels.writer import compact_json


@dataclass(frozen=True)
class Photo:
    path: Path
    digest: str = ""  # of the file's content
    stated: ImageLabels | None = None  # None where no label file speaks of it
    stand_mask: Path | None = None  # white where objects may stand

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.stated.labels if self.stated else ()

    @cached_property
    def key(self) -> str:
        """Changes with its pixels or its labels, and not with its name."""
        if not self.stated:
            return self.digest
        names = [self.name_of(label) for label in self.labels]
        return digest(self.digest, compact_json([self.stated.size_wh, names, self.labels]))

    def name_of(self, label: Label) -> str:
        return self.stated.classes[label.category] if self.stated else ""

    def labels_at(self, size_wh: Pair, shift: Pair = (0, 0)) -> list[Label]:
        """As they lie once the photo is scaled to `size_wh` and then shifted."""
        width, height = (self.stated and self.stated.size_wh) or size_wh
        scale = size_wh[0] / width, size_wh[1] / height
        return [label.moved(scale, shift) for label in self.labels]

    def numbered(self, labels: list[Label], classes: tuple[str, ...]) -> list[Label]:
        """Some of its labels, with the ids that `classes` gives them."""
        return [replace(label, category=classes.index(self.name_of(label))) for label in labels]
