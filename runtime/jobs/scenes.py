"""`gddne-render scenes`: a labelled dataset on disk."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import check_apart, write_file
from gddne.runtime.jobs.folder import Chunk, chunks_of, claimed, still_to_do, tables_of
from gddne.runtime.jobs.preview import PREVIEW, SHOWN, tile, write_preview
from gddne.runtime.jobs.run import run_chunks
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.labels.coco import Coco
from gddne.runtime.labels.label import Scene
from gddne.runtime.labels.paper import Paper
from gddne.runtime.labels.shards import shards
from gddne.runtime.labels.voc import Voc
from gddne.runtime.labels.writer import Row, Writer
from gddne.runtime.labels.yolo import Yolo
from gddne.runtime.parallel import default_workers, processes
from gddne.runtime.photos.find import Photo
from gddne.runtime.scenes.compose import Composer, Studio, compose, real_scene
from gddne.runtime.scenes.inputs import Inputs
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.classes import write_classes

_worker = threading.local()  # keeps its studio from chunk to chunk


@dataclass(frozen=True)
class Task:
    chunk: Chunk
    composer: Composer
    output: Output
    real: tuple[tuple[str, Photo], ...] = ()  # (split, photo), in a chunk of real photos


def _writers(out: Path, classes: tuple[str, ...], output: Output) -> list[Writer]:
    writers = {
        "coco": Coco(out, classes, output.masks),
        "yolo": Yolo(out, classes),
        "yolo-seg": Yolo(out, classes, segments=True),
        "voc": Voc(out, classes),
        "paper": Paper(out, classes),
    }
    return [writers[name] for name in output.format if name in writers]


def _rows(task: Task, scenes: Iterable[Scene]) -> Iterator[Row]:
    """Write each scene's files as it comes, and give the rows for the chunk's fragment."""
    chunk, classes, output = task.chunk, task.composer.classes, task.output
    writers, tiles = _writers(chunk.out, classes, output), []
    packed = "webdataset" in output.format
    with shards(chunk.out, chunk.name, classes, output.masks) if packed else nullcontext() as pack:
        for scene in scenes:
            if pack:
                pack(scene)
            if writers:
                write_file(chunk.out / f"images/{scene.split}/{scene.file_name}", scene.jpeg)
            for writer in writers:
                yield from writer.add(scene)
            if scene.id <= min(SHOWN, task.composer.chunk):
                tiles.append(tile(scene, classes))
    if tiles:
        write_preview(chunk.out, tiles)


def _work(task: Task) -> set[str]:
    composer, indices = task.composer, task.chunk.indices
    if getattr(_worker, "studio", None) is None or _worker.studio.token != composer.token:
        _worker.studio = Studio(composer)
    if task.real:
        numbered = zip(indices, task.real)
        scenes = (real_scene(photo, n, split, composer.classes) for n, (split, photo) in numbered)
    else:
        scenes = (compose(composer, _worker.studio, index) for index in indices)
    task.chunk.commit(lambda: _rows(task, scenes))
    return set(_worker.studio.backdrops.faults)


def identity_of(inputs: Inputs, output: Output) -> dict[str, Any]:
    if "yolo-seg" in output.format:
        if inputs.style.boxes == "whole":
            cause = "a YOLO segment has no box of its own"
            raise GddneError("--boxes whole", cause, "Use --format yolo.")
        for photo in inputs.photos.all():
            if any(not (mark.polygons or mark.crowd) for mark in photo.marks or ()):
                cause = "its labels are boxes, and yolo-seg needs outlines"
                raise GddneError(photo.path, cause, "Use --format yolo.")
    return {"kind": "scenes", **inputs.identity(), **output.saved()}


def render_scenes(
    sources: Iterable[Path],
    out: Path,
    settings: SceneSettings,
    style: Style | None = None,
    job: Job | None = None,
    output: Output | None = None,
) -> Path:
    """Make the dataset at `out`, or finish or extend the one that is there."""
    sources = list(map(Path, sources))
    inputs = Inputs(sources, settings, style or Style())
    check_apart(Path(out), *sources, *inputs.photos.folders)
    return write_dataset(inputs, Path(out), job or Job(), output or Output())


def write_dataset(inputs: Inputs, out: Path, job: Job, output: Output) -> Path:
    size, place = inputs.settings.chunk, out.absolute()
    real = [(split, photo) for split, photos in inputs.photos.real.items() for photo in photos]
    with claimed(out, identity_of(inputs, output), job) as (count, bank):
        say(f"Classes: {', '.join(inputs.classes)}")
        chunks = chunks_of(place, len(real), size, "real") + chunks_of(place, count, size)
        if left := still_to_do(chunks, job):
            scenes = [chunk.indices for chunk in left if not chunk.kind]
            composer = inputs.composer(bank, scenes, job.workers or default_workers())

            def task(chunk: Chunk) -> Task:
                photos = tuple(real[index] for index in chunk.indices) if chunk.kind else ()
                return Task(chunk, composer.for_chunk(chunk.number), output, photos)

            run_chunks(_work, map(task, left), left, job, processes)
        if job.shard:
            say("This shard is done. When all are, run the same command without --shard.")
            return out
        first_block = range(min(count, 2 + round(1 / (inputs.planner.val or 1))))
        used = {*map(inputs.planner.split, first_block), *(split for split, _ in real)}
        for writer in _writers(out, tuple(inputs.classes), output):
            writer.finish(tables_of(chunks), sorted(used | {"train"}))
        write_classes(out, inputs.classes)
    say(f"Dataset: {out}\nPreview: {out / PREVIEW}")
    return out
