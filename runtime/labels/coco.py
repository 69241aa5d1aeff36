"""COCO: annotations/instances_<split>.json."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gddne.runtime.classes import class_name
from gddne.runtime.files import read_json, write_file
from gddne.runtime.labels.label import ImageLabels, Label, box_around_turned, box_between
from gddne.runtime.labels.masks import Mask, RunLengths, polygons_from, rectangle
from gddne.runtime.labels.reading import flag_of, number_or_none, reading, stated_size, text_in
from gddne.runtime.labels.rle import compressed, run_lengths
from gddne.runtime.labels.writer import Row, Tables, Writer, compact_json, write_lines

FLAGS = ("truncated", "mirrored", "difficult", "model_made")
SIGNATURE = re.compile(r'"images"\s*:\s*\[\s*\{|"image_id"\s*:|"supercategory"\s*:')


def annotation_record(image: ImageLabels, label: Label, masks: str) -> dict[str, Any]:
    """An annotation without its id. Category ids start at 1: pycocotools scores id 0 wrongly."""
    box, mask = label.xywh, label.mask
    extras: dict[str, Any] = {"visible": label.visible, "transform": label.transform}
    extras |= {"score": label.score, **dict(zip(("azimuth", "elevation"), label.pose or ()))}
    extras |= {"roll": label.roll, "rotation": label.rotation}
    extras |= {flag: True for flag in FLAGS if getattr(label, flag)}
    segmentation: Any
    if mask is None:  # pycocotools crashes on an empty list
        area, extras["box_only"] = box[2] * box[3], True
        segmentation = [rectangle(label.xyxy).ravel()]
    else:
        bitmap = mask.bitmap()
        area = bitmap.area
        if masks == "rle" and image.size_wh:
            counts = compressed(run_lengths(bitmap.pixels, (bitmap.x, bitmap.y), image.size_wh))
            segmentation = {"size": image.size_wh[::-1], "counts": counts}
        else:
            segmentation = [polygon.ravel() for polygon in mask.polygons]
    return {
        "image_id": _image_id(image),
        "category_id": label.category + 1,
        "bbox": box,
        "area": area,
        "iscrowd": int(label.crowd),
        **{key: value for key, value in extras.items() if value is not None},
        "segmentation": segmentation,
    }


def _image_id(image: ImageLabels) -> int | str:
    """The id that Ultralytics gives the image in its predictions."""
    return int(image.stem) if image.stem.isdecimal() else image.stem


def image_record(image: ImageLabels) -> dict[str, Any]:
    size = dict(zip(("width", "height"), image.size_wh or ()))
    return {"id": _image_id(image), "file_name": image.file_name, **size}


def _head(classes: Sequence[str]) -> dict[str, Any]:
    categories = [
        {"id": index, "name": name, "supercategory": "object"}
        for index, name in enumerate(classes, 1)
    ]
    return {"info": {"description": "Made with gddne"}, "licenses": [], "categories": categories}


def _with_commas(lines: Iterable[str]) -> Iterator[str]:
    return (f",{line}" if index else line for index, line in enumerate(lines))


@dataclass(frozen=True)
class Coco(Writer):
    masks: str = "polygons"
    marks_crowds = True

    def add(self, image: ImageLabels, split: str) -> Iterable[Row]:
        yield Row(f"images_{split}", compact_json(image_record(image)).decode())
        for label in image.labels:
            record = annotation_record(image, label, self.masks)
            yield Row(f"annotations_{split}", compact_json(record).decode())

    def finish(self, tables: Tables, splits: list[str]) -> None:
        for split in splits:
            rows = enumerate(tables(f"annotations_{split}"), 1)
            write_lines(
                self.out / "annotations" / f"instances_{split}.json",
                [compact_json(_head(self.classes)).decode()[:-1] + ',"images":['],
                _with_commas(tables(f"images_{split}")),
                ['],"annotations":['],
                _with_commas(f'{{"id":{number},{row[1:]}' for number, row in rows),
                ["]}"],
            )


def write_coco(
    path: Path, images: Sequence[ImageLabels], classes: Sequence[str], outlines: bool = False
) -> None:
    """A small set, with whole numbers for ids. CVAT imports boxes only if there are no outlines."""
    drawn: dict[str, Any] = {} if outlines else {"segmentation": []}
    numbered = list(enumerate(images, 1))
    records = [
        annotation_record(image, label, "polygons") | {"image_id": number} | drawn
        for number, image in numbered
        for label in image.labels
    ]
    saved = _head(classes) | {
        "images": [image_record(image) | {"id": number} for number, image in numbered],
        "annotations": [{"id": number, **each} for number, each in enumerate(records, 1)],
    }
    write_file(path, compact_json(saved))


def read_coco(path: Path) -> list[ImageLabels]:
    """Nothing for a file that locates no objects: captions, panoptic maps or a list of images."""
    saved = read_json(path)
    with reading(path, "COCO"):
        records = saved.get("annotations")
        if records is None or any({"caption", "segments_info"} & set(r) for r in records[:1]):
            return []
        classes = tuple(class_name(text_in(each["name"]), path) for each in saved["categories"])
        numbers = {str(each["id"]): n for n, each in enumerate(saved["categories"])}
        ids = [str(image["id"]) for image in saved["images"]]
        if len(numbers) < len(classes) or len(set(ids)) < len(ids):
            raise ValueError("two of its categories or images have the same id")
        # supervision flags every mask that it stores as run lengths. No set holds crowds alone.
        by_supervision = "common-objects" in [c.get("supercategory") for c in saved["categories"]]
        has_crowds = not (by_supervision or all(flag_of(each.get("iscrowd")) for each in records))
        by_image = defaultdict(list)
        for each in records:
            if (category := numbers.get(str(each["category_id"]))) is None:
                raise ValueError(f"category {each['category_id']} is not among its categories")
            by_image[str(each["image_id"])].append(label_of(each, category, path, has_crowds))
        return [
            ImageLabels(
                image["file_name"].strip(),
                stated_size(image.get("width"), image.get("height")),
                tuple(by_image[number]),
                classes,
            )
            for number, image in zip(ids, saved["images"])
        ]


def label_of(record: dict[str, Any], category: int, origin: Path, has_crowds: bool = True) -> Label:
    drawn, attributes = record.get("segmentation"), record.get("attributes")
    mask: Mask | None = None
    if isinstance(drawn, dict) and drawn:
        height, width = map(int, drawn["size"])
        mask = RunLengths(drawn["counts"], (width, height), str(origin))
        # CVAT, which adds `attributes`, sets iscrowd to say that a mask is stored this way.
        has_crowds = has_crowds and attributes is None
    else:
        has_crowds = True
        if drawn and "box_only" not in record:
            mask = polygons_from(drawn if isinstance(drawn[0], list) else [drawn])
    if mask and not any(record.get("bbox") or ()):
        box = mask.bounds
    else:
        x, y, wide, tall = map(float, record["bbox"])
        box = box_between(x, y, x + wide, y + tall)
    if not mask and isinstance(attributes, dict) and attributes.get("rotation"):
        box = box_around_turned(box, float(attributes["rotation"]))
    posed = "azimuth" in record and "elevation" in record
    transform, rotation = record.get("transform"), record.get("rotation")
    rows = rotation if posed and isinstance(rotation, list) else ()
    return Label(
        category,
        box,
        mask,
        (float(record["azimuth"]), float(record["elevation"])) if posed else None,
        number_or_none(record.get("score")),
        number_or_none(record.get("visible")),
        tuple(map(float, transform)) if isinstance(transform, list) else None,
        crowd=has_crowds and flag_of(record.get("iscrowd")),
        roll=number_or_none(record.get("roll")) if posed else None,
        rotation=tuple(tuple(map(float, row)) for row in rows) or None,
        **{flag: flag_of(record[flag]) for flag in FLAGS if flag in record},
    )
