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
    annotation: ImageLabels | None = None  # None where no label file speaks of it
    stand_mask: Path | None = None  # white where objects may stand

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.annotation.labels if self.annotation else ()

    @cached_property
    def labelled_digest(self) -> str:
        """Changes with its pixels or its labels, and not with its name."""
        if not self.annotation:
            return self.digest
        names = [self.name_of(label) for label in self.labels]
        return digest(self.digest, compact_json([self.annotation.size_wh, names, self.labels]))

    def name_of(self, label: Label) -> str:
        return self.annotation.classes[label.category] if self.annotation else ""

    def labels_at(self, size_wh: Pair, shift: Pair = (0, 0)) -> list[Label]:
        """As they lie once the photo is scaled to `size_wh` and then shifted."""
        width, height = (self.annotation and self.annotation.size_wh) or size_wh
        scale = size_wh[0] / width, size_wh[1] / height
        return [label.moved(scale, shift) for label in self.labels]

    def numbered(self, labels: list[Label], classes: tuple[str, ...]) -> list[Label]:
        """Some of its labels, with the ids that `classes` gives them."""
        return [replace(label, category=classes.index(self.name_of(label))) for label in labels]
