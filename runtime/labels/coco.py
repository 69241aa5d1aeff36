"""COCO: annotations/instances_<split>.json."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import orjson

from gddne.runtime.labels.label import Label, Scene
from gddne.runtime.labels.masks import compressed, run_lengths
from gddne.runtime.labels.writer import Row, Tables, Writer, write_lines


def compact(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def annotation(scene: Scene, label: Label, masks: str) -> dict[str, Any]:
    """All but the id. Category ids start at 1: pycocotools scores id 0 wrongly."""
    box = label.xywh
    segmentation: Any
    if label.mask is not None and masks == "rle":
        counts = compressed(run_lengths(label.mask, label.corner, scene.size_wh))
        segmentation = {"size": scene.size_wh[::-1], "counts": counts}
    else:
        segmentation = [polygon.ravel() for polygon in label.polygons]
    extras = {"visible": label.visible, "transform": label.transform}
    extras |= dict(zip(("azimuth", "elevation"), label.pose or ()))
    return {
        "image_id": scene.id,
        "category_id": label.category + 1,
        "bbox": box,
        "area": box[2] * box[3] if label.mask is None else cv2.countNonZero(label.mask),
        "iscrowd": int(label.crowd),
        **{key: value for key, value in extras.items() if value is not None},
        "segmentation": segmentation,
    }


def image(scene: Scene) -> dict[str, Any]:
    width, height = scene.size_wh
    return {"id": scene.id, "file_name": scene.file_name, "width": width, "height": height}


def _listed(lines: Iterable[str]) -> Iterator[str]:
    return (f",{line}" if index else line for index, line in enumerate(lines))


@dataclass(frozen=True)
class Coco(Writer):
    masks: str = "polygons"

    def add(self, scene: Scene) -> Iterable[Row]:
        yield f"images_{scene.split}", compact(image(scene))
        for label in scene.labels:
            yield f"annotations_{scene.split}", compact(annotation(scene, label, self.masks))

    def finish(self, tables: Tables, splits: list[str]) -> None:
        categories = [
            {"id": index, "name": name, "supercategory": "object"}
            for index, name in enumerate(self.classes, 1)
        ]
        head = {
            "info": {"description": "Made with gddne"},
            "licenses": [],
            "categories": categories,
        }
        for split in splits:
            rows = enumerate(tables(f"annotations_{split}"), 1)
            write_lines(
                self.out / "annotations" / f"instances_{split}.json",
                [compact(head)[:-1] + ',"images":['],
                _listed(tables(f"images_{split}")),
                ['],"annotations":['],
                _listed(f'{{"id":{number},{row[1:]}' for number, row in rows),
                ["]}"],
            )
