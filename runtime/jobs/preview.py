"""preview.jpg: the first scenes with their boxes, to check a dataset by eye."""

import colorsys
import math

import cv2
import numpy as np

from gddne.runtime.images import encode_image
from gddne.runtime.labels.writer import File
from gddne.runtime.scenes.scene import Scene

PREVIEW = "preview.jpg"
SHOWN, ACROSS, TILE = 6, 3, 640


def tile(scene: Scene, classes: tuple[str, ...]) -> np.ndarray:
    zoom = TILE / max(scene.size_wh)
    size = [max(1, round(side * zoom)) for side in scene.size_wh]
    image = cv2.resize(scene.image, size, interpolation=cv2.INTER_AREA)
    for label in scene.labels:
        colour = [255 * each for each in colorsys.hsv_to_rgb(label.category * 0.382 + 0.3, 0.75, 1)]
        left, top, right, bottom = (round(edge * zoom) for edge in label.xyxy)
        cv2.rectangle(image, (left - 1, top - 1), (right, bottom), colour, 1)
        name, font = classes[label.category], (cv2.FONT_HERSHEY_SIMPLEX, 0.4)
        (wide, tall), _ = cv2.getTextSize(name, *font, 1)
        base = max(top - 1, tall + 3)
        cv2.rectangle(image, (left - 1, base - tall - 3), (left + wide + 2, base), colour, -1)
        cv2.putText(image, name, (left + 1, base - 3), *font, (0, 0, 0), 1, cv2.LINE_AA)
    return cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))


def preview_of(tiles: list[np.ndarray]) -> File:
    across = min(ACROSS, len(tiles))
    rows = math.ceil(len(tiles) / across)
    tiles = tiles + [np.full_like(tiles[0], 255)] * (rows * across - len(tiles))
    sheet = np.vstack([np.hstack(tiles[row * across : (row + 1) * across]) for row in range(rows)])
    return File(PREVIEW, encode_image(sheet, ".jpg"))
