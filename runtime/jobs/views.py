"""`gddne-render views`: the generator's own images, with a table of their poses."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.images import HALF_LEVEL, encode_image, unpremultiply
from gddne.runtime.jobs.chunks import Chunk, chunks_of, still_to_do, tables_of
from gddne.runtime.jobs.folder import claimed
from gddne.runtime.jobs.run import run_chunks
from gddne.runtime.jobs.settings import Job, ViewSettings
from gddne.runtime.labels.writer import File, Row, write_lines
from gddne.runtime.model.choose import choose, start
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.poses import sample_poses
from gddne.runtime.model.view import View, encoded_depth
from gddne.runtime.parallel import threads
from gddne.runtime.tables import csv_line
from gddne.runtime.transform import COLUMNS, transforms_in_turn

CHUNK = 64  # whole batches on every device
JPEG_QUALITY = 95
TABLE = "views.csv"
_starting = Lock()


@lru_cache(1)
def _session(path: Path, provider: str, weights: str) -> Generator:
    """One generator for all of a process's threads. `weights` tells a replaced file apart."""
    return start(path, provider)


def _plane(view: View, name: str) -> np.ndarray:
    """At the view's size, and 0 off the object."""
    assert view.depth is not None
    small = view.normals() if name == "normals" else np.uint16(encoded_depth(view.depth) * 65535)
    inside = (view.on_black[..., 3] > HALF_LEVEL).view(np.uint8)
    return cv2.copyTo(cv2.resize(small, inside.shape), inside)


def _rows(chunk: Chunk, generator: Generator, settings: ViewSettings) -> Iterator[Row | File]:
    indices = np.array(chunk.indices)
    poses = sample_poses(generator.card.covered, indices, settings.seed)
    t = transforms_in_turn(indices, settings.seed) if settings.transforms else None
    suffix = f".{settings.format}"
    for row, view in enumerate(generator.views(poses, t, settings.size)):
        name = f"images/{indices[row]:08}{suffix}"
        image = unpremultiply(view.on_black) if suffix == ".png" else view.on_black
        yield File(name, encode_image(image, suffix, JPEG_QUALITY))
        for plane in settings.planes or ():
            yield File(f"{plane}/{indices[row]:08}.png", encode_image(_plane(view, plane), ".png"))
        applied = [0] * len(COLUMNS) if t is None else t[row]
        yield Row("views", csv_line(name, generator.card.name, *poses[row], *applied))


def _work(model: tuple[Path, str, str], settings: ViewSettings, chunk: Chunk) -> set[str]:
    with _starting:
        generator = _session(*model)
    chunk.commit(lambda: _rows(chunk, generator, settings))
    return set()


def render_views(
    model: Path, out: Path, settings: ViewSettings | None = None, job: Job | None = None
) -> Path:
    """Write views spread evenly over the poses that the model's capture covered."""
    out, settings, job = Path(out), settings or ViewSettings(), job or Job()
    path, provider, card = choose(Path(model), settings)
    if settings.planes and not card.photo_pixels:
        remedy = "Capture and train it again with the fast recipe, which says if it finds a shape."
        raise GddneError(model, "it draws no depth", remedy)
    resolved = {"device": provider, "precision": card.precision, "weights": card.weights}
    identity = {"kind": "views", "class": card.name, **settings.saved(), **resolved}
    with claimed(out, identity, job) as (count, _):
        chunks = chunks_of(out.absolute(), count, CHUNK)
        if left := still_to_do(chunks, job):
            chosen = path.absolute(), provider, card.weights
            run_chunks(lambda chunk: partial(_work, chosen, settings, chunk), left, job, threads)
        if not job.shard:
            header = csv_line("file", "class", "azimuth", "elevation", *COLUMNS)
            write_lines(out / TABLE, [header], tables_of(chunks)("views"))
            say(f"Views: {out / 'images'}\nTheir poses: {out / TABLE}")
    return out
