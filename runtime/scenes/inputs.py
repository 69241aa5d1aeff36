"""Gathering and checking everything that scenes are made from, before any is made."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain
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
from gddne.runtime.console import progress, quiet, say
from gddne.runtime.errors import GddneError
from gddne.runtime.parallel import default_workers
from gddne.runtime.scenes.compose import Composer, sprites_shown
from gddne.runtime.scenes.effects.blend import COMPONENTS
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
from gddne.runtime.sources.sides import Sides, measure_sides
from gddne.runtime.sources.source import Source, SpriteNeeds, Thinnable

SCENE_VERSION = 4  # raised whenever the same inputs and settings come to give other scenes
BANK_BYTES = 8 << 30
WARP_GROWTH = 1.2  # by which stretch and rotation may enlarge a sprite beyond --scale
MAX_SHARP_ZOOM = 2.0  # enlargement beyond which a paste is visibly softer than a photo
# A job that may paste each sprite fewer times is planned first, to draw only those that it shows.
SMALL_JOB_USES = 4


def per_class(style: Style, setting: str, classes: list[str]) -> dict[str, Any]:
    values = {}
    for name, value in (getattr(style, setting) or {}).items():
        if not (found := matching_class(name, classes, flag(setting))):
            remedy = f"Use {', '.join(classes)}."
            raise GddneError(flag(setting), f"there is no class {name}", remedy)
        values[found] = value
    return values


class Inputs:
    """A job's classes, photos and sources of sprites, checked, and the planner of its scenes."""

    def __init__(
        self,
        paths: Iterable[Path],
        settings: SceneSettings,
        style: Style,
        photos: Photos | None = None,
        model_made: Path | None = None,
    ) -> None:
        """`photos` may be those found earlier, under a class order that has every source.

        `model_made` holds more cut-outs of the same classes, which a detector found.
        """
        self.settings, self.style = settings, style
        paths, needs = list(map(Path, paths)), _needs(settings, style)
        objects = find_sources(paths, needs)
        fixed = read_classes(settings.classes) if settings.classes else order_beside(paths)
        self.photos = photos or Photos(extended(fixed, (s.name for s in objects)), settings, style)
        self.classes = self.photos.classes
        _name_as_listed(objects, self.classes)
        _warn_of_blur(objects, style)
        distractors = _distractors(settings.distractors, objects, self.classes, needs)
        shapes = ShapeSource(settings.seed) if style.made_distractors else None
        _fit_bank(objects)
        unchecked = find_sources([model_made], needs) if model_made else []
        self.sources = [*objects, *unchecked, *filter(None, (distractors, shapes))]
        firsts = accumulate((source.count for source in self.sources), initial=0)
        fronts, self.ranges = per_class(style, "front", self.classes), {}
        for at, each in zip(firsts, self.sources):
            sides = _sides(each, at, fronts.get(each.name), style)
            kind = each.transformed, each in unchecked
            self.ranges[each] = SpriteRange(at, each.count, *kind, sides)
        index = _index(self.ranges, distractors, shapes, self.classes, style)
        real_share = settings.real_share if self.photos.real["train"] else 0
        self.planner = Planner(index, style, settings.seed, self.photos.val, real_share)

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
        planner, sprites = self.planner, self.planner.sprites.count
        classes, chunk, token = tuple(self.classes), self.settings.chunk, secrets.token_hex(8)
        composer = Composer(planner, classes, self.photos.pools, chunk, bank.absolute(), token)
        most = sum(map(len, scenes)) * (self.style.objects[1] + self.style.distractor_count[1])
        needed = np.arange(sprites)
        if most < SMALL_JOB_USES * sprites:
            needed = np.array(sorted(sprites_shown(composer, chain(*scenes))), int)

        def drawn() -> Iterator[tuple[int, Sprite | None]]:
            for source, (first, size, *_) in self.ranges.items():
                own = needed[(needed >= first) & (needed < first + size)]
                if len(own):
                    yield from zip(own, source.sprites(own - first, workers))

        write_bank(bank, sprites, progress(drawn(), "views", total=len(needed)))
        return composer


def _needs(settings: SceneSettings, style: Style) -> SpriteNeeds:
    largest = WARP_GROWTH * style.scale[1] * min(style.size)
    wanted = style.elevation, style.shadows > 0, style.needs_shots, style.paper_transforms
    return SpriteNeeds(settings, settings.views, largest, *wanted, style.azimuth)


def _sides(source: Source, first: int, front: float | None, style: Style) -> Sides | None:
    if style.is_scatter:
        return None
    with quiet():  # a model says what it runs on when it draws the bank
        sides = measure_sides(source, first, front, default_workers())
    if "shelf" in style.layout and source.name and front is None and sides.front is not None:
        say(f"{source.name}: azimuth {sides.front:.0f} is taken as its front. --front sets it.")
    return sides


def _name_as_listed(sources: list[Source], classes: list[str]) -> None:
    spellings = listed_spellings((source.name for source in sources), classes)
    for source in sources:
        source.name = spellings[source.name]
    if absent := [name for name in classes if name not in spellings.values()]:
        say(f"These classes keep their ids, but have no source: {', '.join(absent)}")


def _warn_of_blur(sources: list[Source], style: Style) -> None:
    smallest = min(sources, key=lambda source: source.extent)
    if (factor := style.scale[1] * min(style.size) / smallest.extent) > MAX_SHARP_ZOOM:
        say(
            f"Views of {smallest.name} are enlarged up to {factor:.1f} times, which blurs them."
            " Lower --scale, or film it closer. A model with no depth is softer than its cut-outs."
        )


def _distractors(
    folder: Path | None, objects: list[Source], classes: list[str], needs: SpriteNeeds
) -> Source | None:
    if not folder:
        return None
    own = [file for each in objects if isinstance(each, CutoutSource) for file in each.files]
    files = find_distractors(folder, classes, own)
    return CutoutSource("", folder, files, replace(needs, elevation=None, azimuth=None))


def _fit_bank(sources: list[Source]) -> None:
    large = [source for source in sources if isinstance(source, Thinnable)]
    if (share := BANK_BYTES / max(1, sum(source.bank_bytes for source in large))) < 1:
        say(f"Using {share:.0%} of the views, evenly spread: all would take too much room.")
        for source in large:
            source.thin(share)


def _index(
    ranges: dict[Source, SpriteRange],
    distractors: Source | None,
    shapes: Source | None,
    classes: list[str],
    style: Style,
) -> SpriteIndex:
    own = {name: tuple(r for s, r in ranges.items() if s.name == name) for name in classes}
    weights, sizes = (per_class(style, name, classes) for name in ("class_weights", "real_sizes"))
    shares = np.cumsum([weights.get(name, 1) * bool(own[name]) for name in classes])
    if not shares[-1]:
        raise GddneError("--class-weights", "every class has weight 0", "Give one some weight.")
    if sizes and (lacking := [name for name in classes if own[name] and name not in sizes]):
        raise GddneError("--real-sizes", f"it lacks {lacking[0]}", "Give every class a size.")
    return SpriteIndex(
        tuple(own.values()),
        tuple((shares / shares[-1]).tolist()),
        tuple(sizes.get(name, 0) / max(sizes.values()) for name in classes) if sizes else None,
        tuple(map(per_class(style, "tints", classes).get, classes)),
        ranges[distractors] if distractors else None,
        ranges[shapes] if shapes else None,
        sum(each.size for each in ranges.values()),
    )
