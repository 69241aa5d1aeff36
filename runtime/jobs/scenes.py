"""`gddne-render scenes`: a labelled dataset on disk."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from gddne.runtime.classes import write_classes
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import check_apart
from gddne.runtime.jobs.chunks import Chunk, chunks_of, still_to_do, tables_of
from gddne.runtime.jobs.folder import claimed
from gddne.runtime.jobs.preview import PREVIEW, SHOWN, preview_of, tile
from gddne.runtime.jobs.run import Task, run_chunks
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.labels.coco import Coco
from gddne.runtime.labels.crops import crops, folder_names
from gddne.runtime.labels.labelme import Labelme
from gddne.runtime.labels.oriented import YoloOriented
from gddne.runtime.labels.paper import Paper
from gddne.runtime.labels.shards import shards
from gddne.runtime.labels.voc import Voc
from gddne.runtime.labels.writer import File, Row, Tables, Writer, image_path
from gddne.runtime.labels.yolo import Yolo
from gddne.runtime.parallel import default_workers, processes
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes.compose import Composer, WorkerCache, compose, real_scene
from gddne.runtime.scenes.inputs import Inputs
from gddne.runtime.scenes.scene import Scene
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

_worker = threading.local()  # keeps its cache from chunk to chunk


def _writers(out: Path, classes: tuple[str, ...], output: Output) -> list[Writer]:
    has_yolo = {"yolo", "yolo-seg"} & set(output.format)
    writers = {
        "coco": Coco(out, classes, output.masks),
        "yolo": Yolo(out, classes),
        "yolo-seg": Yolo(out, classes, segments=True),
        "yolo-obb": YoloOriented(out, classes, folder="obb/" if has_yolo else ""),
        "voc": Voc(out, classes),
        "labelme": Labelme(out, classes),
        "paper": Paper(out, classes),
    }
    return [writers[name] for name in output.format if name in writers]


def _files_and_rows(
    scenes: Iterable[Scene], chunk: Chunk, composer: Composer, output: Output
) -> Iterator[Row | File]:
    """Each scene's files as it comes, and the rows for the chunk's fragment."""
    classes = composer.classes
    writers, tiles, placed, unplaced = _writers(chunk.out, classes, output), [], 0, 0
    packed = "webdataset" in output.format
    folders = folder_names(classes) if "crops" in output.format else None
    with shards(chunk.out, chunk.name, output.masks) if packed else nullcontext() as pack:
        for scene in scenes:
            if scene.split == "train" and not all(writer.marks_crowds for writer in writers):
                scene = scene.with_crowds_painted_out()
            annotation = scene.annotation(classes)
            if pack:
                yield pack(annotation, scene.split, scene.jpeg)
            if writers:
                yield File(image_path(annotation, scene.split), scene.jpeg)
            if folders:
                yield from crops(annotation, scene.split, scene.image, folders)
            for writer in writers:
                yield from writer.add(annotation, scene.split)
            if scene.id <= min(SHOWN, composer.chunk):
                tiles.append(tile(scene, classes))
            placed, unplaced = placed + scene.placed, unplaced + scene.unplaced
    yield Row("placed", f"{placed} {unplaced}")
    if tiles:
        yield preview_of(tiles)


def _work(
    chunk: Chunk, composer: Composer, output: Output, real: list[tuple[str, Photo]]
) -> set[str]:
    """Make a chunk of scenes or, given `real` photos with their splits, a chunk of those."""
    if getattr(_worker, "cache", None) is None or _worker.cache.token != composer.token:
        _worker.cache = WorkerCache(composer)
    if real:
        numbered = zip(chunk.indices, real)
        scenes = (real_scene(photo, n, split, composer.classes) for n, (split, photo) in numbered)
    else:
        scenes = (compose(composer, _worker.cache, index) for index in chunk.indices)
    chunk.commit(lambda: _files_and_rows(scenes, chunk, composer, output))
    return set(_worker.cache.backgrounds.faults)


def identity_of(inputs: Inputs, output: Output) -> dict[str, Any]:
    if "crops" in output.format:
        folder_names(inputs.classes)
    for name in (name for name in ("yolo-seg", "yolo-obb") if name in output.format):
        if inputs.style.boxes == "whole":
            cause = f"{name} is made from an object's visible pixels"
            raise GddneError("--boxes whole", cause, "Use --format yolo.")
        for photo in inputs.photos.all():
            if any(not (label.mask or label.crowd) for label in photo.labels):
                cause = f"its labels are boxes, and {name} needs outlines"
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

            def task_for(chunk: Chunk) -> Task:
                photos = [real[index] for index in chunk.indices] if chunk.kind else []
                return partial(_work, chunk, composer.for_chunk(chunk.number), output, photos)

            run_chunks(task_for, left, job, processes)
        if job.shard:
            say("This shard is done. When all are, run the same command without --shard.")
            return out
        validates = inputs.photos.real["val"] or (inputs.planner.val and count > 1)
        splits = ["train", "val"] if validates else ["train"]
        writers = _writers(out, tuple(inputs.classes), output)
        for writer in writers:
            writer.finish(tables_of(chunks), splits)
        write_classes(out, inputs.classes)
        _report(inputs, writers, splits, tables_of(chunks))
    say(f"Dataset: {out}\nPreview: {out / PREVIEW}")
    return out


def _report(inputs: Inputs, writers: list[Writer], splits: list[str], tables: Tables) -> None:
    """Say where the dataset holds less than was asked for."""
    counts = [list(map(int, line.split())) for line in tables("placed")]
    placed, unplaced = map(sum, zip(*counts))
    if unplaced:
        share = f"{unplaced / (placed + unplaced):.1%}"
        say(
            f"{unplaced:,} of {placed + unplaced:,} objects ({share}) found no room, and are left"
            " out. A smaller --scale or a larger --occlusion places more."
        )
    if not all(writer.marks_crowds for writer in writers) and any(
        label.crowd for photo in inputs.photos.all() for label in photo.labels
    ):
        say(
            "Only COCO and VOC can mark a crowd region. Those of your photos are painted grey in"
            " the training images, so that no format teaches them as background."
        )
    if "val" not in splits and any(isinstance(writer, Yolo) for writer in writers):
        say("There is no validation split, so `val` is blank in data.yaml. Ultralytics needs one.")
