"""Label Studio's tasks, with boxes as predictions for a person to correct."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gddne.runtime.files import write_file
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.labels.writer import compact_json

TASKS, INTERFACE = "label-studio.json", "label-studio.xml"


def write_label_studio(
    folder: Path, images: Sequence[ImageLabels], classes: Sequence[str], served_as: str
) -> None:
    """`served_as` is the images' folder, from Label Studio's root of local files."""
    write_file(folder / TASKS, compact_json([_task(image, served_as) for image in images]))
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true")
    boxes = SubElement(view, "RectangleLabels", name="label", toName="image", canRotate="false")
    for name in classes:
        SubElement(boxes, "Label", value=name)
    indent(view)
    write_file(folder / INTERFACE, tostring(view, "unicode") + "\n")


def _task(image: ImageLabels, served_as: str) -> dict[str, Any]:
    width, height = image.size_wh or (1, 1)
    common: dict[str, Any] = {"from_name": "label", "to_name": "image", "type": "rectanglelabels"}
    common |= {"original_width": width, "original_height": height, "image_rotation": 0}
    results = [
        {
            "id": f"box{number}",
            **common,
            "score": label.score,
            "value": dict(zip(("x", "y", "width", "height"), label.xywh))
            | {"rotation": 0, "rectanglelabels": [image.classes[label.category]]},
        }
        for number, label in enumerate(image.labels_at((100, 100)))  # in per cent
    ]
    score = min((label.score or 0 for label in image.labels), default=0)
    return {
        "data": {"image": f"/data/local-files/?d={quote(f'{served_as}/{image.file_name}')}"},
        "predictions": [{"model_version": "gddne", "score": score, "result": results}],
    }
