"""From a scene's number to its pixels and labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gddne.runtime.images import read_image
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.backgrounds import BackgroundCache, PhotoPool
from gddne.runtime.scenes.behind import Behind, objects_behind
from gddne.runtime.scenes.blend import COMPONENTS, Blender
from gddne.runtime.scenes.layout import Layout
from gddne.runtime.scenes.light import colour_shape, light
from gddne.runtime.scenes.paint import camera_effects, cast_shadow, paste
from gddne.runtime.scenes.plan import Planner
from gddne.runtime.scenes.remix import remix
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.warp import warped
from gddne.runtime.sources.bank import Bank

FIRST_REAL_ID = 2_000_000_000  # above any scene's, and within 32 bits


@dataclass(frozen=True)
class Composer:
    """Small enough to send to a worker, once `for_chunk` has cut the decks down."""

    planner: Planner
    classes: tuple[str, ...]
    pools: dict[str, PhotoPool]  # train, val, real, and the components that have a folder
    chunk: int
    bank: Path
    token: str  # tells this bank from an earlier one at the same path

    def for_chunk(self, chunk: int) -> "Composer":
        val, real = self.planner.val, self.planner.real_share
        shares = {"train": 1 - val, "val": val, "real": real * 5}
        pools = {
            k: pool.for_chunk(chunk, self.chunk * shares.get(k, 1))
            for k, pool in self.pools.items()
        }
        return replace(self, pools=pools)


class WorkerCache:
    """What a process keeps between scenes: the mapped bank and the decoded backgrounds."""

    def __init__(self, composer: Composer) -> None:
        self.token, planner = composer.token, composer.planner
        self.bank = Bank(composer.bank, planner.sprite_index.sprites)
        self.cache = BackgroundCache(planner.style.size)


def compose(composer: Composer, worker_cache: WorkerCache, index: int) -> Scene:
    """`composer` is the one for this scene's chunk."""
    planner, style, cache = composer.planner, composer.planner.style, worker_cache.cache
    instances, real, rng = planner.plan(index)
    split = planner.split(index)
    folders = {name: pool for name, pool in composer.pools.items() if name in COMPONENTS}
    progress = index % composer.chunk / composer.chunk
    blender = Blender(style, folders, cache, rng, progress)

    decoded = spots = None
    behind: list[Behind] = []
    if pool := composer.pools.get("real" if real else split):
        decoded = cache.pick(pool, rng, progress)
        plain = decoded.spots is None and not decoded.photo.labels
        if style.remix and plain and rng.random() < style.remix:
            other = partial(cache.pick_bare, pool, rng, progress, decoded)
            scene = remix(other, style.size, rng)
        else:
            crop = cache.crop(decoded, rng)
            scene, spots = crop.pixels.copy(), crop.spots
            behind = objects_behind(decoded.photo, crop.place, composer.classes, style)
    else:
        scene = blender.new_image("background", *style.size[::-1])
        if pool := composer.pools.get("train"):  # no photo was left for validation
            spots = cache.crop(cache.pick(pool, rng, progress), rng).spots

    layout = Layout(style, spots, [each.protected for each in behind])
    pairs = [
        (instance, sprite)
        for instance in instances
        if (sprite := worker_cache.bank[instance.sprite])
    ]
    colours = [sprite.colour for instance, sprite in pairs if instance.category is not None]
    # A patch of a photo that shows products could put an unlabelled one into the scene.
    photo = decoded.image if decoded and not decoded.photo.labels else None
    for instance, sprite in pairs:
        layout.place(warped(instance, sprite, style, rng), rng)

    scene, lean = blender.background(scene, layout.placed), rng.uniform(-1, 1)
    for placed in reversed(layout.placed):
        if rng.random() < style.shadows and (shadow := cast_shadow(placed, lean, rng)):
            blender.shadow(scene, placed, *shadow)
        blender.foreground(placed)
        if placed.instance.made:
            colour_shape(placed, colours, photo, rng)
        else:
            light(placed, style, rng)
        paste(scene, placed)

    labels = (*layout.labels, *(each.label(style) for each in behind))
    unplaced = sum(instance.category is not None for instance in instances) - len(layout.labels)
    image, quality = camera_effects(scene, style, rng), rng.randint(*style.jpeg)
    return Scene(index + 1, split, image, labels, quality, len(layout.labels), unplaced)


def real_scene(photo: Photo, number: int, split: str, classes: tuple[str, ...]) -> Scene:
    """A real photo as it is, turned upright, with its labels under the dataset's ids."""
    image = read_image(photo.path)
    size = image.shape[1], image.shape[0]
    labels = photo.numbered([label.clipped(size) for label in photo.labels_at(size)], classes)
    return Scene(FIRST_REAL_ID + number, split, image, tuple(labels))
