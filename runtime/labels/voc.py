"""Pascal VOC: VOC/Annotations, VOC/ImageSets/Main and VOC/JPEGImages."""

from collections.abc import Iterable
from xml.etree import ElementTree

from gddne.runtime.files import atomic, write_file
from gddne.runtime.labels.label import Scene
from gddne.runtime.labels.writer import Row, Tables, Writer, write_lines


def _element(tag: str, *children: ElementTree.Element, **texts: object) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    for name, text in texts.items():
        ElementTree.SubElement(element, name).text = str(text)
    element.extend(children)
    return element


class Voc(Writer):
    def add(self, scene: Scene) -> Iterable[Row]:
        width, height = scene.size_wh
        size = _element("size", width=width, height=height, depth=3)
        root = _element("annotation", size, folder="JPEGImages", filename=scene.file_name)
        for label in scene.labels:
            left, top, right, bottom = map(round, label.xyxy)
            box = _element(
                "bndbox", xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom
            )  # 1-based
            flags = {"truncated": int(label.truncated), "difficult": int(label.crowd)}
            name = self.classes[label.category]
            root.append(_element("object", box, name=name, pose="Unspecified", **flags))
        write_file(self.out / f"VOC/Annotations/{scene.name}.xml", ElementTree.tostring(root))
        with atomic(self.out / f"VOC/JPEGImages/{scene.file_name}") as partial:
            partial.unlink(missing_ok=True)
            try:
                partial.hardlink_to(self.out / f"images/{scene.split}/{scene.file_name}")
            except OSError:  # a file system without links
                partial.write_bytes(scene.jpeg)
        yield f"voc_{scene.split}", scene.name

    def finish(self, tables: Tables, splits: list[str]) -> None:
        for split in splits:
            write_lines(self.out / f"VOC/ImageSets/Main/{split}.txt", tables(f"voc_{split}"))
