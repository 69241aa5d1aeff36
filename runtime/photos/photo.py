"""A real photo, with the labels that came with it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gddne.runtime.files import digest
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import Pair
from gddne.runtime.labels.writer import compact_json

ASPECT_TOLERANCE = 0.02  # resizing rounds an image's sides


def same_aspect(one_wh: Pair, other_wh: Pair) -> bool:
    return abs(one_wh[0] * other_wh[1] / (one_wh[1] * other_wh[0]) - 1) <= ASPECT_TOLERANCE


@dataclass(frozen=True)
class Photo:
    path: Path
    digest: str = ""  # of the file's content
    annotation: ImageLabels | None = None  # None if no label file covers it
    stand_mask: Path | None = None  # white where objects may stand

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.annotation.labels if self.annotation else ()

    @property
    def is_model_labelled(self) -> bool:
        return any(label.model_made for label in self.labels)

    @cached_property
    def labelled_digest(self) -> str:
        """A digest of its content and its labels, which a new file name does not change."""
        if not self.annotation:
            return self.digest
        names = [self.name_of(label) for label in self.labels]
        return digest(self.digest, compact_json([self.annotation.size_wh, names, self.labels]))

    def name_of(self, label: Label) -> str:
        return self.annotation.classes[label.category] if self.annotation else ""

    def labels_at(self, size_wh: Pair, shift: Pair = (0, 0)) -> list[Label]:
        return self.annotation.labels_at(size_wh, shift) if self.annotation else []

    def numbered(self, labels: list[Label], classes: tuple[str, ...]) -> list[Label]:
        """Some of its labels, with the ids that `classes` gives them."""
        return [replace(label, category=classes.index(self.name_of(label))) for label in labels]
