"""WebDataset: shards/<split>-<chunk>.tar, with a .jpg and a .json for each scene."""

import io
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gddne.runtime.files import atomic
from gddne.runtime.labels.coco import annotation, compact, image
from gddne.runtime.labels.label import Scene


@contextmanager
def shards(
    out: Path, chunk: str, classes: tuple[str, ...], masks: str
) -> Iterator[Callable[[Scene], None]]:
    """Yield a function that adds a scene to its split's shard. The shards appear at the end."""
    archives: dict[str, tarfile.TarFile] = {}

    def add(scene: Scene) -> None:
        if scene.split not in archives:
            partial = stack.enter_context(atomic(out / "shards" / f"{scene.split}-{chunk}.tar"))
            archives[scene.split] = stack.enter_context(tarfile.TarFile(partial, "w"))
        labels = [
            {"category": classes[label.category], **annotation(scene, label, masks)}
            for label in scene.labels
        ]
        record = compact(image(scene) | {"annotations": labels}).encode()
        for suffix, content in ((".jpg", scene.jpeg), (".json", record)):
            member = tarfile.TarInfo(scene.name + suffix)  # its time is 0, so bytes repeat
            member.size = len(content)
            archives[scene.split].addfile(member, io.BytesIO(content))

    with ExitStack() as stack:
        yield add
