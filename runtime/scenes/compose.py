"""From a scene's number to its pixels and labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gddne.runtime.images import read_image
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.backgrounds import Backdrops, Deck
from gddne.runtime.scenes.behind import Behind, objects_behind
from gddne.runtime.scenes.blend import COMPONENTS, Blender
from gddne.runtime.scenes.cut import cut
from gddne.runtime.scenes.layout import Layout
from gddne.runtime.scenes.light import disguise, light
from gddne.runtime.scenes.paint import paste, photograph, shadow_of
from gddne.runtime.scenes.plan import Planner
from gddne.runtime.scenes.remix import remix
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.sources.bank import Bank

FIRST_REAL_ID = 2_000_000_000  # above any scene's, and within 32 bits


@dataclass(frozen=True)
class Composer:
    """Small enough to send to a worker, once `for_chunk` has cut the decks down."""

    planner: Planner
    classes: tuple[str, ...]
    decks: dict[str, Deck]  # train, val, real, and the components that have a folder
    chunk: int
    bank: Path
    token: str  # tells this bank from an earlier one at the same path

    def for_chunk(self, chunk: int) -> "Composer":
        val, real = self.planner.val, self.planner.real_share
        shares = {"train": 1 - val, "val": val, "real": real * 5}
        hands = {
            k: deck.hand(chunk, self.chunk * shares.get(k, 1)) for k, deck in self.decks.items()
        }
        return replace(self, decks=hands)


class Studio:
    """What a process keeps between scenes: the mapped bank and the decoded backgrounds."""

    def __init__(self, composer: Composer) -> None:
        self.token, planner = composer.token, composer.planner
        self.bank = Bank(composer.bank, planner.stock.sprites)
        self.backdrops = Backdrops(planner.style.size)


def compose(composer: Composer, studio: Studio, index: int) -> Scene:
    """`composer` is the one for this scene's chunk."""
    planner, style, backdrops = composer.planner, composer.planner.style, studio.backdrops
    things, real, rng = planner.plan(index)
    split = planner.split(index)
    folders = {name: deck for name, deck in composer.decks.items() if name in COMPONENTS}
    progress = index % composer.chunk / composer.chunk
    blender = Blender(style, folders, backdrops, rng, progress)

    backdrop = spots = None
    behind: list[Behind] = []
    if deck := composer.decks.get("real" if real else split):
        backdrop = backdrops.pick(deck, rng, progress)
        plain = backdrop.spots is None and not backdrop.photo.labels
        if style.remix and plain and rng.random() < style.remix:
            other = partial(backdrops.pick_bare, deck, rng, progress, backdrop)
            scene = remix(other, style.size, rng)
        else:
            crop = backdrops.crop(backdrop, rng)
            scene, spots = crop.pixels.copy(), crop.spots
            behind = objects_behind(backdrop.photo, crop.place, composer.classes, style)
    else:
        scene = blender.new_image("background", *style.size[::-1])
        if deck := composer.decks.get("train"):  # no photo was left for validation
            spots = backdrops.crop(backdrops.pick(deck, rng, progress), rng).spots

    layout = Layout(style, spots, [each.protected for each in behind])
    pairs = [(thing, sprite) for thing in things if (sprite := studio.bank[thing.sprite])]
    colours = [sprite.colour for thing, sprite in pairs if thing.category is not None]
    # A patch of a photo that shows products could put an unlabelled one into the scene.
    photo = backdrop.image if backdrop and not backdrop.photo.labels else None
    for thing, sprite in pairs:
        layout.place(cut(thing, sprite, style, rng), rng)

    scene, lean = blender.background(scene, layout.placed), rng.uniform(-1, 1)
    for placed in reversed(layout.placed):
        if rng.random() < style.shadows and (shadow := shadow_of(placed, lean, rng)):
            blender.shadow(scene, placed, *shadow)
        blender.foreground(placed)
        if placed.thing.made:
            disguise(placed, colours, photo, rng)
        else:
            light(placed, style, rng)
        paste(scene, placed)

    labels = (*layout.labels, *(each.label(style) for each in behind))
    unplaced = sum(thing.category is not None for thing in things) - len(layout.labels)
    image, quality = photograph(scene, style, rng), rng.randint(*style.jpeg)
    return Scene(index + 1, split, image, labels, quality, len(layout.labels), unplaced)


def real_scene(photo: Photo, number: int, split: str, classes: tuple[str, ...]) -> Scene:
    """A real photo as it is, turned upright, with its labels under the dataset's ids."""
    image = read_image(photo.path)
    size = image.shape[1], image.shape[0]
    labels = photo.numbered([label.clipped(size) for label in photo.labels_at(size)], classes)
    return Scene(FIRST_REAL_ID + number, split, image, tuple(labels))
