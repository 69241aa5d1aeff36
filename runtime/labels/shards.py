"""WebDataset: shards/<split>-<chunk>.tar, with a .jpg and a .json for each image."""

import io
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gddne.runtime.files import atomic
from gddne.runtime.labels.coco import annotation_record, image_record
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.labels.writer import File, compact_json


@contextmanager
def shards(
    out: Path, chunk: str, masks: str
) -> Iterator[Callable[[ImageLabels, str, bytes], File]]:
    """Yield a function that adds a JPEG to its split's shard. The shards appear at the end."""
    archives: dict[str, tarfile.TarFile] = {}

    def add(image: ImageLabels, split: str, jpeg: bytes) -> File:
        name = f"shards/{split}-{chunk}.tar"
        if name not in archives:
            partial = stack.enter_context(atomic(out / name))
            archives[name] = stack.enter_context(tarfile.TarFile(partial, "w"))
        labels = [
            {"category": image.classes[label.category], **annotation_record(image, label, masks)}
            for label in image.labels
        ]
        record = compact_json(image_record(image) | {"annotations": labels})
        for suffix, content in ((".jpg", jpeg), (".json", record)):
            member = tarfile.TarInfo(image.stem + suffix)  # its time is 0, so bytes repeat
            member.size = len(content)
            archives[name].addfile(member, io.BytesIO(content))
        return File(name)

    with ExitStack() as stack:
        yield add
