"""From a scene's number to its pixels and labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from gddne.runtime.images import read_image
from gddne.runtime.labels.label import Scene
from gddne.runtime.photos.find import Photo
from gddne.runtime.scenes.backgrounds import Backdrops, Deck
from gddne.runtime.scenes.behind import photo_labels
from gddne.runtime.scenes.blend import COMPONENTS, Blender
from gddne.runtime.scenes.cut import cut
from gddne.runtime.scenes.layout import Layout
from gddne.runtime.scenes.light import disguise, light
from gddne.runtime.scenes.paint import paste, photograph, shadow_of
from gddne.runtime.scenes.plan import Planner
from gddne.runtime.scenes.remix import remix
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
    if deck := composer.decks.get("real" if real else split):
        backdrop = backdrops.pick(deck, rng, progress)
        window, left, top = backdrops.crop(backdrop, rng)
        if backdrop.spots is not None:
            spots = backdrop.spots - (left, top)
            spots = spots[((spots >= 0) & (spots < style.size)).all(1)]
        if (
            style.remix
            and spots is None
            and not backdrop.photo.marks
            and rng.random() < style.remix
        ):
            other = partial(backdrops.pick_bare, deck, rng, progress, backdrop)
            scene = remix(other, style.size, rng)
        else:
            scene = window.copy()
    else:
        scene = blender.new_image("background", *style.size[::-1])

    layout = Layout(style, spots)
    pairs = [(thing, sprite) for thing in things if (sprite := studio.bank[thing.sprite])]
    colours = [sprite.colour for thing, sprite in pairs if thing.category is not None]
    # A patch of a photo that shows products could put an unlabelled one into the scene.
    photo = backdrop.image if backdrop and not backdrop.photo.marks else None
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

    labels = layout.labels
    if backdrop and backdrop.photo.marks:
        x, y, width, height = backdrop.place
        place, whole = (x - left, y - top, width, height), style.boxes == "whole"
        labels += photo_labels(backdrop.photo, composer.classes, place, layout.taken, whole)
    image = photograph(scene, style, rng)
    return Scene(index + 1, f"{index:08}", split, image, tuple(labels), rng.randint(*style.jpeg))


def real_scene(photo: Photo, number: int, split: str, classes: tuple[str, ...]) -> Scene:
    """A real photo as it is, turned upright, with its labels under the dataset's ids."""
    image = read_image(photo.path)
    height, width = image.shape[:2]
    nothing = np.zeros((height, width), np.uint8)
    labels = photo_labels(photo, classes, (0, 0, width, height), nothing, whole=False)
    labels = [replace(label, visible=None) for label in labels]
    return Scene(FIRST_REAL_ID + number, f"real_{number:06}", split, image, tuple(labels))
