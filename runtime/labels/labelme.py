"""labelme: labelme/<split>/<image>.json, which opens in that editor."""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gddne.runtime.files import read_json
from gddne.runtime.labels.label import ImageLabels, Label
from gddne.runtime.labels.masks import Bitmap, Mask, Polygons, polygons_from, rectangle
from gddne.runtime.labels.reading import Numbering, number_or_none, reading, stated_size, text_in
from gddne.runtime.labels.writer import File, Writer, compact_json, image_path

FLAGS = ("truncated", "mirrored", "difficult", "crowd", "model_made")
SIGNATURE = re.compile(r'"shapes"\s*:\s*\[|"imagePath"\s*:|"imageData"\s*:')
NO_AREA = ("point", "points", "line")  # the keypoints of an object, as a rule
OUTLINES = ("polygon", "linestrip", "oriented_rectangle", "rotation")
CIRCLE = np.column_stack([f(np.arange(64) * np.pi / 32) for f in (np.cos, np.sin)])


class Labelme(Writer):
    def add(self, image: ImageLabels, split: str) -> Iterable[File]:
        shapes = []
        for group, label in enumerate(image.labels):
            polygons = label.mask.polygons if label.mask else []
            drawn = [("polygon", points.tolist()) for points in polygons]
            if not label.mask or label.mask.bounds != label.xyxy:
                drawn.append(("rectangle", [label.xyxy[:2], label.xyxy[2:]]))
            common = {
                "label": self.classes[label.category],
                "group_id": group if len(drawn) > 1 else None,
                "flags": {flag: True for flag in FLAGS if getattr(label, flag)},
            } | ({} if label.score is None else {"score": label.score})
            shapes += [common | {"shape_type": kind, "points": points} for kind, points in drawn]
        record: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": f"../../{image_path(image, split)}",
            "imageData": None,
            **dict(zip(("imageWidth", "imageHeight"), image.size_wh or ())),
        }
        yield File(f"labelme/{split}/{image.stem}.json", compact_json(record))


def read_labelme(path: Path) -> ImageLabels:
    saved, number = read_json(path), Numbering(path)
    with reading(path, "labelme"):
        groups = defaultdict(list)
        for index, shape in enumerate(saved["shapes"]):
            if shape.get("shape_type") not in NO_AREA:
                group = shape.get("group_id")
                key = text_in(shape["label"]), index if group is None else str(group)
                groups[key].append(shape)
        if saved["shapes"] and not groups:
            raise ValueError("it has only points and lines, which give no box")
        labels = tuple(_label(shapes, number(name)) for (name, _), shapes in groups.items())
        size = stated_size(saved.get("imageWidth"), saved.get("imageHeight"))
        return ImageLabels(saved.get("imagePath") or "", size, labels, number.classes)


def _label(shapes: list[dict[str, Any]], category: int) -> Label:
    """The shapes of one object. A rectangle around all the others is its box."""
    masks = [_mask(shape) for shape in shapes]
    box = Polygons([rectangle(mask.bounds) for mask in masks]).bounds
    pieces = [
        mask
        for mask, shape in zip(masks, shapes)
        if shape.get("shape_type") != "rectangle" or mask.bounds != box
    ]
    mask = pieces[0] if len(pieces) == 1 else polygons_from(p for m in pieces for p in m.polygons)
    flags: dict[str, Any] = {flag: bool((shapes[0].get("flags") or {}).get(flag)) for flag in FLAGS}
    return Label(category, box, mask, score=number_or_none(shapes[0].get("score")), **flags)


def _mask(shape: dict[str, Any]) -> Mask:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind == "mask":
        try:
            image = Image.open(io.BytesIO(base64.b64decode(shape["mask"])))
            pixels = np.asarray(image.convert("L"))
        except OSError:
            raise ValueError("a mask is not an image") from None
        return Bitmap((pixels > 0).view(np.uint8), *points.min(0).astype(int).tolist())
    if kind == "rectangle":
        return Polygons([rectangle(Polygons([points]).bounds)])
    if kind == "circle":
        return Polygons([points[0] + CIRCLE * np.hypot(*points[1] - points[0])])
    if kind in OUTLINES and (mask := polygons_from([points])):
        return mask
    raise ValueError(f"a {kind} with {len(points)} points is no shape that gddne reads")
