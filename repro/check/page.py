"""The report as one web page, with its pictures inside it."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from gddne.repro.check.photos import PhotoSet
from gddne.repro.detect.scoring import ClassScore, Mistake
from gddne.runtime.files import write_file
from gddne.runtime.images import jpeg_in_base64, read_image, reduced
from gddne.runtime.jobs.preview import class_colour
from gddne.runtime.labels.label import Label
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.varied import evenly

IMAGES_SHOWN, MISTAKES_SHOWN = 6, 16
IMAGE_SIDE, MISTAKE_SIDE = 640, 240
CONTEXT = 1.8  # the side of a mistake's picture, over its box's


class Figure(NamedTuple):
    jpeg: str
    boxes: list[Label]  # in per cent of the picture's sides
    caption: str


def write_page(
    path: Path,
    title: str,
    report: dict[str, Any],
    sets: Sequence[PhotoSet],
    scored: PhotoSet,
    scores: dict[str, ClassScore],
) -> None:
    """`sets` are the dataset and the real photos, of which the probe has `scored` some."""
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    scenes, real = ([_whole(s, p) for p in evenly(s.photos, IMAGES_SHOWN)] for s in sets)
    weakest_first = sorted(scores.values(), key=lambda score: score.ap)
    html = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        title=title,
        classes=scored.classes,
        colours=[" ".join(f"{x:.0f}" for x in class_colour(n)) for n in range(len(scored.classes))],
        scenes=scenes,
        photos=real,
        misses=_worst([score.misses for score in weakest_first], scored),
        false_hits=_worst([score.false_hits for score in weakest_first], scored),
        **report,
    )
    write_file(path, html.encode(errors="replace"))


def _whole(among: PhotoSet, photo: Photo) -> Figure:
    image = reduced(read_image(photo.path, least_side=IMAGE_SIDE), IMAGE_SIDE)
    caption = photo.path.name + " (model-labelled)" * photo.is_model_labelled
    return Figure(jpeg_in_base64(image), among.labels(photo, (100, 100)), caption)


def _worst(by_class: list[list[Mistake]], scored: PhotoSet) -> list[Figure]:
    """The classes take turns."""
    in_turn = [each for rank in zip_longest(*by_class) for each in rank if each]
    return [_close_up(scored.photos[each.photo], each) for each in in_turn[:MISTAKES_SHOWN]]


def _close_up(photo: Photo, mistake: Mistake) -> Figure:
    image, box = read_image(photo.path), np.reshape(mistake.label.xyxy, (2, 2))
    whole = np.array(image.shape[1::-1])
    size = np.minimum(np.ceil(CONTEXT * np.ptp(box, axis=0).max()) + 2, whole).astype(int)
    left, top = corner = (box.mean(0) - size / 2).clip(0, whole - size).astype(int)
    part = reduced(image[top : top + size[1], left : left + size[0]], MISTAKE_SIDE)
    label = mistake.label.moved(tuple(100 / size), tuple(-100 * corner / size))
    where = f", on {mistake.cause}" if mistake.cause else ""
    return Figure(jpeg_in_base64(part), [label], f"{photo.path.name}: {label.score:.2f}{where}")
