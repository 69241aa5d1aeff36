"""Gathering and checking everything that scenes are made from, before any is made."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, sample_digest
from gddne.runtime.labels.photos import Photo, find_photos, with_classes
from gddne.runtime.scenes.backgrounds import Deck, by_content, make_decks
from gddne.runtime.scenes.blend import COMPONENTS
from gddne.runtime.scenes.compose import Composer
from gddne.runtime.scenes.plan import Planner, Shelf, Stock
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import FILLS, Style
from gddne.runtime.settings import flag
from gddne.runtime.sources.bank import Sprite, write_bank
from gddne.runtime.sources.classes import extended, read_classes
from gddne.runtime.sources.cutouts import CutoutSource, find_cutouts
from gddne.runtime.sources.find import find_sources
from gddne.runtime.sources.shapes import ShapeSource
from gddne.runtime.sources.source import Source

BLURRING = 2.0  # enlargement beyond which a paste is visibly softer than a photo


class Photos:
    """The backgrounds, textures and real photos of a job."""

    def __init__(self, classes: list[str], settings: SceneSettings, style: Style) -> None:
        self.classes, self.settings = classes, settings
        self.decks: dict[str, Deck] = {}
        self.digests: dict[str, str] = {}
        real_val, real_train = self._real("real_val"), self._real("real_train")
        for key in real_val.keys() & real_train.keys():
            cause = "it is in both --real-train and --real-val, which would flatter the score"
            raise GddneError(real_val[key].path, cause, "Keep it in one of them.")
        self.real = {"train": list(real_train.values()), "val": list(real_val.values())}
        if settings.real_train:
            (self.decks["real"],) = make_decks(self.real["train"], settings.real_train, 0, 0)

        self.val = 0 if real_val else settings.val
        folders = {
            name: Path(source)
            for name in COMPONENTS
            if (source := getattr(style, name)) not in (*FILLS, "scene")
        }
        if style.foreground == "scene":
            raise GddneError("--foreground", "scene is no source for it", "Name the folder.")
        behind = folders.pop("background", settings.backgrounds)
        for name, folder in folders.items():
            photos = self._find(name, folder, labelled=False)
            (self.decks[name],) = make_decks(list(photos.values()), folder, 0, settings.seed)
        if style.background not in FILLS:
            if behind is None:
                raise GddneError("--backgrounds", "it is missing", "Name a folder of photos.")
            found = [
                p for key, p in self._find("backgrounds", behind).items() if key not in real_val
            ]
            self.decks |= zip(("train", "val"), make_decks(found, behind, self.val, settings.seed))
            if self.val and "val" not in self.decks:
                say(f"{behind} has one photo, which two splits cannot share: no validation split.")
                self.val = 0

    def _find(self, role: str, folder: Path, labelled: bool = True) -> dict[str, Photo]:
        numbered = self.classes if self.settings.classes or len(self.classes) == 1 else None
        photos = find_photos(folder, numbered)
        photos = with_classes(photos, self.classes, folder) if labelled else photos
        unique = by_content(photos)
        self.digests[role] = digest(
            *(
                f"{key}{photo.marks}{photo.stand_mask and sample_digest(photo.stand_mask)}"
                for key, photo in unique.items()
            )
        )
        return unique

    def _real(self, role: str) -> dict[str, Photo]:
        if not (folder := getattr(self.settings, role)):
            return {}
        found = self._find(role, folder)
        labelled = {key: photo for key, photo in found.items() if photo.marks is not None}
        if not any(photo.marks for photo in labelled.values()):
            cause = f"it has no YOLO or COCO label of {', '.join(self.classes[:5])}"
            raise GddneError(folder, cause, "Classes are matched by name: check the spelling.")
        if len(labelled) < len(found):
            say(f"{folder}: {len(found) - len(labelled)} photos have no labels, and are left out.")
        return labelled

    def all(self) -> Iterator[Photo]:
        yield from (photo for deck in self.decks.values() for photo in deck.photos)
        yield from self.real["val"]


def per_class(style: Style, setting: str, classes: list[str]) -> dict[str, float]:
    values = getattr(style, setting) or {}
    for name in values.keys() - set(classes):
        raise GddneError(flag(setting), f"there is no class {name}", f"Use {', '.join(classes)}.")
    return values


class Inputs:
    def __init__(
        self,
        paths: Iterable[Path],
        settings: SceneSettings,
        style: Style,
        fixed: list[str] | None = None,
    ) -> None:
        """`fixed` is the class order so far, in place of that of `settings.classes`."""
        self.settings, self.style = settings, style
        self.sources = find_sources(paths, settings, style)
        fixed = fixed or (read_classes(settings.classes) if settings.classes else [])
        self.classes = extended(fixed, (source.name for source in self.sources))
        self.photos = Photos(self.classes, settings, style)
        self._warn_of_blur()
        extras: dict[str, Source] = {}
        if settings.distractors:
            files = find_cutouts(settings.distractors)
            anywhere = replace(style, elevation=None)
            extras["distractors"] = CutoutSource("", settings.distractors, files, anywhere)
        if style.made_distractors:
            extras["shapes"] = ShapeSource(settings.seed)
        self.sources += extras.values()
        firsts = list(accumulate((source.count for source in self.sources), initial=0))
        self.shelves = [Shelf(at, s.count, s.transformed) for at, s in zip(firsts, self.sources)]
        spare = dict(zip(reversed(extras), reversed(self.shelves)))
        stock = self._stock(spare.get("distractors"), spare.get("shapes"), firsts[-1])
        real_share = settings.real_share if settings.real_train else 0
        self.planner = Planner(stock, style, settings.seed, self.photos.val, real_share)

    def _stock(self, distractors: Shelf | None, shapes: Shelf | None, sprites: int) -> Stock:
        shelves = {
            name: tuple(shelf for shelf, s in zip(self.shelves, self.sources) if s.name == name)
            for name in self.classes
        }
        weights = per_class(self.style, "class_weights", self.classes)
        shares = np.cumsum([weights.get(name, 1) * bool(shelves[name]) for name in self.classes])
        if not shares[-1]:
            raise GddneError("--class-weights", "every class has weight 0", "Give one some weight.")
        sizes = per_class(self.style, "real_sizes", self.classes)
        for name in (
            name for name in self.classes if sizes and shelves[name] and name not in sizes
        ):
            raise GddneError("--real-sizes", f"it lacks {name}", "Give every class a size.")
        relative = tuple(sizes.get(name, 0) / max(sizes.values()) for name in self.classes if sizes)
        summed = tuple((shares / shares[-1]).tolist())
        return Stock(
            tuple(shelves.values()), summed, relative or None, distractors, shapes, sprites
        )

    def _warn_of_blur(self) -> None:
        smallest = min(self.sources, key=lambda source: source.unit)
        factor = self.style.scale[1] * min(self.style.size) / smallest.unit
        if factor > BLURRING:
            say(
                f"Views of {smallest.name} are enlarged up to {factor:.1f} times, which blurs them."
                " Lower --scale, capture with --pixels 256, or use full-resolution cut-outs."
            )

    def identity(self) -> dict[str, Any]:
        """All that decides the scenes. Files are known by their content."""
        settings, digests = self.settings.saved(), self.photos.digests
        style = self.style.saved() | {name: digests[name] for name in COMPONENTS if name in digests}
        return {
            "classes": self.classes,
            "sources": [source.identity() for source in self.sources],
            **{role: digests.get(role) for role in ("backgrounds", "real_train", "real_val")},
            **{key: settings[key] for key in ("seed", "val", "real_share", "views", "chunk")},
            **style,
        }

    def composer(self, bank: Path, scenes: list[range], workers: int) -> Composer:
        """Write the sprites that these scenes need to `bank`."""
        sprites = self.planner.stock.sprites
        most = sum(map(len, scenes)) * (self.style.objects[1] + self.style.distractor_count[1])
        needed = np.arange(sprites)
        if most < 4 * sprites:  # a small job would spend its time on sprites that it never shows
            plans = (self.planner.plan(index)[0] for indices in scenes for index in indices)
            needed = np.unique([thing.sprite for things in plans for thing in things]).astype(int)

        def drawn() -> Iterator[tuple[int, Sprite | None]]:
            for source, (first, size, _) in zip(self.sources, self.shelves):
                own = needed[(needed >= first) & (needed < first + size)]
                if len(own):
                    yield from zip(own, source.sprites(own - first, workers))

        write_bank(bank, sprites, progress(drawn(), "views", total=len(needed)))
        classes, token = tuple(self.classes), secrets.token_hex(8)
        chunk = self.settings.chunk
        return Composer(self.planner, classes, self.photos.decks, chunk, bank.absolute(), token)
