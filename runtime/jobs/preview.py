"""preview.jpg: the first scenes with their boxes, to check a dataset by eye."""

import colorsys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.files import write_file
from gddne.runtime.images import encode_image, read_image
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.labels.writer import File
from gddne.runtime.photos.varied import evenly
from gddne.runtime.scenes.scene import Scene

PREVIEW = "preview.jpg"
SHOWN, ACROSS, TILE = 6, 3, 640  # scenes in all and in a row, and each one's longer side
# A step of the golden angle keeps the classes' hues far apart.
FIRST_HUE, HUE_STEP, SATURATION = 0.3, 0.382, 0.75
FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.4


def class_colour(category: int) -> list[float]:
    hue = category * HUE_STEP + FIRST_HUE
    return [255 * each for each in colorsys.hsv_to_rgb(hue, SATURATION, 1)]


def tile(scene: Scene, classes: tuple[str, ...]) -> np.ndarray:
    zoom = TILE / max(scene.size_wh)
    size = [max(1, round(side * zoom)) for side in scene.size_wh]
    image = cv2.resize(scene.image, size, interpolation=cv2.INTER_AREA)
    for label in scene.labels:
        colour = class_colour(label.category)
        left, top, right, bottom = (round(edge * zoom) for edge in label.xyxy)
        cv2.rectangle(image, (left - 1, top - 1), (right, bottom), colour, 1)
        (wide, tall), _ = cv2.getTextSize(name := classes[label.category], *FONT, 1)
        base = max(top - 1, tall + 3)
        cv2.rectangle(image, (left - 1, base - tall - 3), (left + wide + 2, base), colour, -1)
        cv2.putText(image, name, (left + 1, base - 3), *FONT, (0, 0, 0), 1, cv2.LINE_AA)
    return cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))


def write_preview(folder: Path, labelled: Sequence[tuple[Path, ImageLabels]]) -> None:
    """Of a few real photos, whose shapes may differ."""
    tiles = []
    for path, annotation in evenly(labelled, SHOWN):
        image = read_image(path, least_side=TILE)
        labels = tuple(annotation.labels_at(image.shape[1::-1]))
        tiles.append(tile(Scene(1, "train", image, labels), annotation.classes))
    padded = np.full((len(tiles), *np.max([each.shape for each in tiles], 0)), 255, np.uint8)
    for place, each in zip(padded, tiles):
        place[: each.shape[0], : each.shape[1]] = each
    write_file(folder / PREVIEW, preview_of(list(padded)).content or b"")


def preview_of(tiles: list[np.ndarray]) -> File:
    across = min(ACROSS, len(tiles))
    tiles = tiles + [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    sheet = np.vstack([np.hstack(tiles[at : at + across]) for at in range(0, len(tiles), across)])
    return File(PREVIEW, encode_image(sheet, ".jpg"))
