"""Gathering and checking everything that scenes are made from, before any is made."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from gddne.runtime.classes import (
    extended,
    listed_spellings,
    matching_class,
    order_beside,
    read_classes,
)
from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.scenes.blend import COMPONENTS
from gddne.runtime.scenes.compose import Composer
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.plan import Planner, SpriteIndex, SpriteRange
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.settings import flag
from gddne.runtime.sources.bank import Sprite, write_bank
from gddne.runtime.sources.cutouts import CutoutSource
from gddne.runtime.sources.distractors import find_distractors
from gddne.runtime.sources.find import find_sources
from gddne.runtime.sources.shapes import ShapeSource
from gddne.runtime.sources.source import Source

SCENE_VERSION = 2  # raised whenever the same inputs and settings come to give other scenes
BANK_BYTES = 8 << 30  # for cut-outs; a model takes about 40 MB
BLURRING = 2.0  # enlargement beyond which a paste is visibly softer than a photo


def per_class(style: Style, setting: str, classes: list[str]) -> dict[str, float]:
    values = {}
    for name, value in (getattr(style, setting) or {}).items():
        if not (found := matching_class(name, classes, flag(setting))):
            remedy = f"Use {', '.join(classes)}."
            raise GddneError(flag(setting), f"there is no class {name}", remedy)
        values[found] = value
    return values


class Inputs:
    def __init__(
        self,
        paths: Iterable[Path],
        settings: SceneSettings,
        style: Style,
        photos: Photos | None = None,
    ) -> None:
        """`photos` may be those found earlier, under a class order that has every source."""
        self.settings, self.style = settings, style
        paths = list(map(Path, paths))
        self.sources = find_sources(paths, settings, style)
        found = {source.name for source in self.sources}
        fixed = read_classes(settings.classes) if settings.classes else order_beside(paths)
        self.photos = photos or Photos(extended(fixed, found), settings, style)
        self.classes = self.photos.classes
        spellings = listed_spellings(found, self.classes)
        for source in self.sources:
            source.name = spellings[source.name]
        names = set(spellings.values())
        cutouts = [f for each in self.sources if isinstance(each, CutoutSource) for f in each.files]
        if absent := [name for name in self.classes if name not in names]:
            say(f"These classes keep their ids, but have no source: {', '.join(absent)}")
        self._warn_of_blur()
        self._fit_bank()
        extras: dict[str, Source] = {}
        if settings.distractors:
            files = find_distractors(settings.distractors, self.classes, cutouts)
            anywhere = replace(style, elevation=None)
            extras["distractors"] = CutoutSource("", settings.distractors, files, anywhere)
        if style.made_distractors:
            extras["shapes"] = ShapeSource(settings.seed)
        self.sources += extras.values()
        firsts = list(accumulate((source.count for source in self.sources), initial=0))
        self.sprite_ranges = [
            SpriteRange(at, s.count, s.transformed) for at, s in zip(firsts, self.sources)
        ]
        spare = dict(zip(reversed(extras), reversed(self.sprite_ranges)))
        sprite_index = self._sprite_index(spare.get("distractors"), spare.get("shapes"), firsts[-1])
        real_share = settings.real_share if settings.real_train else 0
        self.planner = Planner(sprite_index, style, settings.seed, self.photos.val, real_share)

    def _sprite_index(
        self, distractors: SpriteRange | None, shapes: SpriteRange | None, sprites: int
    ) -> SpriteIndex:
        sprite_ranges = {
            name: tuple(
                sprite_range
                for sprite_range, s in zip(self.sprite_ranges, self.sources)
                if s.name == name
            )
            for name in self.classes
        }
        weights = per_class(self.style, "class_weights", self.classes)
        shares = np.cumsum(
            [weights.get(name, 1) * bool(sprite_ranges[name]) for name in self.classes]
        )
        if not shares[-1]:
            raise GddneError("--class-weights", "every class has weight 0", "Give one some weight.")
        sizes = per_class(self.style, "real_sizes", self.classes)
        for name in (
            name for name in self.classes if sizes and sprite_ranges[name] and name not in sizes
        ):
            raise GddneError("--real-sizes", f"it lacks {name}", "Give every class a size.")
        relative = tuple(sizes.get(name, 0) / max(sizes.values()) for name in self.classes if sizes)
        summed = tuple((shares / shares[-1]).tolist())
        return SpriteIndex(
            tuple(sprite_ranges.values()), summed, relative or None, distractors, shapes, sprites
        )

    def _warn_of_blur(self) -> None:
        smallest = min(self.sources, key=lambda source: source.unit)
        factor = self.style.scale[1] * min(self.style.size) / smallest.unit
        if factor > BLURRING:
            say(
                f"Views of {smallest.name} are enlarged up to {factor:.1f} times, which blurs them."
                " Lower --scale, capture with --pixels 256, or use full-resolution cut-outs."
            )

    def _fit_bank(self) -> None:
        cutouts = [source for source in self.sources if isinstance(source, CutoutSource)]
        share = BANK_BYTES / max(1, sum(source.bank_bytes for source in cutouts))
        if share < 1:
            say(f"Using {share:.0%} of the cut-outs, evenly spread: all would take too much room.")
            for source in cutouts:
                source.thin(share)

    def identity(self) -> dict[str, Any]:
        """All that decides the scenes. Files are known by their content."""
        settings, digests = self.settings.saved(), self.photos.digests
        style = self.style.saved() | {name: digests[name] for name in COMPONENTS if name in digests}
        return {
            "scene_version": SCENE_VERSION,
            "classes": self.classes,
            "sources": [source.identity() for source in self.sources],
            **{role: digests.get(role) for role in ("backgrounds", "real_train", "real_val")},
            **{key: settings[key] for key in ("seed", "val", "real_share", "views", "chunk")},
            **style,
        }

    def composer(self, bank: Path, scenes: list[range], workers: int) -> Composer:
        """Write the sprites that these scenes need to `bank`."""
        sprites = self.planner.sprite_index.sprites
        most = sum(map(len, scenes)) * (self.style.objects[1] + self.style.distractor_count[1])
        needed = np.arange(sprites)
        if most < 4 * sprites:  # a small job would spend its time on sprites that it never shows
            plans = (self.planner.plan(index)[0] for indices in scenes for index in indices)
            needed = np.unique(
                [instance.sprite for instances in plans for instance in instances]
            ).astype(int)

        def drawn() -> Iterator[tuple[int, Sprite | None]]:
            for source, (first, size, _) in zip(self.sources, self.sprite_ranges):
                own = needed[(needed >= first) & (needed < first + size)]
                if len(own):
                    yield from zip(own, source.sprites(own - first, workers))

        write_bank(bank, sprites, progress(drawn(), "views", total=len(needed)))
        classes, token = tuple(self.classes), secrets.token_hex(8)
        chunk = self.settings.chunk
        return Composer(self.planner, classes, self.photos.pools, chunk, bank.absolute(), token)
