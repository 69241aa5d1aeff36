"""From a scene's number to its pixels and labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from gddne.runtime.images import read_image
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.background_objects import BackgroundObject, background_objects
from gddne.runtime.scenes.backgrounds import SCENES_PER_PHOTO, BackgroundCache, PhotoPool
from gddne.runtime.scenes.effects.blend import Blender
from gddne.runtime.scenes.effects.camera import camera_effects
from gddne.runtime.scenes.effects.remix import remix
from gddne.runtime.scenes.effects.turn import TURN_CHANCE, turned
from gddne.runtime.scenes.paint import paint
from gddne.runtime.scenes.plan import Planner, ScenePlan
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.warp import warp_sprite
from gddne.runtime.sources.bank import Bank

FIRST_REAL_ID = 2_000_000_000  # above any scene's, and within 32 bits


@dataclass(frozen=True)
class Composer:
    """All that making a scene needs. `for_chunk` makes it small enough to send to a worker."""

    planner: Planner
    classes: tuple[str, ...]
    pools: dict[str, PhotoPool]  # train, val, real, and the components that have a folder
    chunk: int
    bank: Path
    token: str  # tells this bank from an earlier one at the same path

    def for_chunk(self, chunk: int) -> Composer:
        val, real = self.planner.val, self.planner.real_share
        # The chunk gets about one real photo for each of its scenes that is built on one.
        shares = {"train": 1 - val, "val": val, "real": real * SCENES_PER_PHOTO}
        pools = {
            k: pool.for_chunk(chunk, self.chunk * shares.get(k, 1))
            for k, pool in self.pools.items()
        }
        return replace(self, pools=pools)


class WorkerCache:
    """What a process keeps between scenes: the mapped bank and the decoded backgrounds."""

    def __init__(self, composer: Composer) -> None:
        self.token = composer.token
        self.bank = Bank(composer.bank, composer.planner.sprites.count)
        self.backgrounds = BackgroundCache(composer.planner.style.size)


@dataclass(frozen=True)
class Background:
    pixels: np.ndarray
    spots: np.ndarray | None = None  # (N, 2) x and y where objects may stand
    objects: list[BackgroundObject] = field(default_factory=list)
    texture: np.ndarray | None = None  # a photo that shows no product, to take patches from
    bare: np.ndarray | None = None  # that photo, if a layout may draw over it


def compose(composer: Composer, cache: WorkerCache, index: int) -> Scene:
    """Plan, choose a background, lay out, label and paint. `composer` is its chunk's."""
    planner, style = composer.planner, composer.planner.style
    stream = partial(planner.stream, index)
    plan, blender = planner.plan(index), _blender(composer, cache.backgrounds, index)
    background = _background(plan, composer, blender)
    layout = planner.layout(index, plan, background.spots)
    if background.bare is not None:
        layout.furnish(background.pixels, background.bare)

    sprites = [(each, sprite) for each in layout.instances if (sprite := cache.bank[each.sprite])]
    rng = stream("warp")
    warped = [warp_sprite(each, sprite, style, rng) for each, sprite in sprites]
    placements = layout.place(warped, background.objects)

    pasted = [label for each in placements if (label := each.label(style.boxes == "whole"))]
    labels = (*pasted, *(each.label(style) for each in background.objects))
    unplaced = sum(each.category is not None for each in plan.instances) - len(pasted)

    colours = [sprite.colour for each, sprite in sprites if each.category is not None]
    blender = replace(blender, rng=stream("paint"))
    image = paint(
        background.pixels, placements, colours, background.texture, layout.lighting, blender
    )
    rng = stream("camera")
    image, quality = camera_effects(image, style, rng), rng.randint(*style.jpeg)
    return Scene(index + 1, plan.split, image, labels, quality, len(pasted), unplaced)


def sprites_shown(composer: Composer, indices: Iterable[int]) -> set[int]:
    """Those that these scenes need in the bank."""
    planner, backgrounds = composer.planner, BackgroundCache(composer.planner.style.size)
    has_masks = any(each.stand_mask for pool in composer.pools.values() for each in pool.photos)
    shown = set[int]()
    for index in indices:
        plan, spots = planner.plan(index), None
        if has_masks and plan.layout != "scatter":  # whose views do not follow their places
            own = composer.for_chunk(index // composer.chunk)
            spots = _background(plan, own, _blender(own, backgrounds, index)).spots
        shown.update(each.sprite for each in planner.layout(index, plan, spots).instances)
    return shown


def _blender(composer: Composer, backgrounds: BackgroundCache, index: int) -> Blender:
    rng, position = composer.planner.stream(index, "background"), index % composer.chunk
    return Blender(
        composer.planner.style, composer.pools, backgrounds, rng, position / composer.chunk
    )


def _background(plan: ScenePlan, composer: Composer, blender: Blender) -> Background:
    style, cache, rng = blender.style, blender.cache, blender.rng
    if not (pool := composer.pools.get("real" if plan.on_real_photo else plan.split)):
        made = blender.new_image("background", *style.size[::-1])
        pool = composer.pools.get("train")  # its stand masks still apply if no photo was held out
        return Background(made, cache.crop(blender.pick(pool), rng).spots if pool else None)
    decoded = blender.pick(pool)
    texture = None if decoded.photo.labels else decoded.image
    is_bare = decoded.spots is None and texture is not None
    if is_bare and style.remix and plan.layout == "scatter" and rng.random() < style.remix:
        others = map(blender.pick, repeat(pool))
        without_objects = ((decoded if other.photo.labels else other).image for other in others)
        return Background(remix(without_objects, style.size, rng), texture=texture)
    crop = cache.crop(decoded, rng)
    labels = crop.photo.labels_at(crop.photo_xywh[2:], crop.photo_xywh[:2])
    objects = background_objects(crop.photo.numbered(labels, composer.classes), style)
    can_turn = plan.on_real_photo and crop.spots is None and all(label.mask for label in labels)
    if can_turn and rng.random() < TURN_CHANCE:
        image, labels = turned(crop.image, (each.label(style) for each in objects), style, rng)
        return Background(image, None, background_objects(labels, style), texture)
    bare = texture if is_bare and not plan.on_real_photo else None
    return Background(crop.image.copy(), crop.spots, objects, texture, bare)


def real_scene(photo: Photo, number: int, split: str, classes: tuple[str, ...]) -> Scene:
    """A real photo as it is, turned upright, with its labels under the dataset's ids."""
    image = read_image(photo.path)
    size = image.shape[1], image.shape[0]
    labels = photo.numbered([label.clipped(size) for label in photo.labels_at(size)], classes)
    return Scene(FIRST_REAL_ID + number, split, image, tuple(labels))
