"""`repro clean`: the parts of a project that its last build has replaced."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gddne.repro.capture.manifest import CUTOUT_MANIFEST, read_manifest
from gddne.repro.project.captures import CAPTURES, DONE
from gddne.repro.project.models import MODELS, SNAPSHOTS, models_in
from gddne.repro.project.record import CAMERA, LastBuild, is_untouched
from gddne.runtime.files import digest, find_files, locked
from gddne.runtime.jobs.folder import RECORD

# What build writes into a capture's folder, besides cut-outs and retired models.
OUR_FILES = re.compile(
    r"views\.(h5|sheet\.png|sheet\.html)|unposed/.+"
    r"|run-\w+/(run\.json|(loss|views)\.png|(solver|train|deploy)\.prototxt|gddne_iter_.+\.h5"
    r"|texture\.npz)"
)


@dataclass(frozen=True)
class Superseded:
    """A file or a folder, and why the project no longer needs it."""

    path: Path
    reason: str

    @property
    def size_bytes(self) -> int:
        return sum(path.lstat().st_size for path in (self.path, *self.path.rglob("*")))


def find_superseded(project: Path, datasets: bool = False) -> list[Superseded]:
    """What `clean_project` would remove. Earlier datasets count only with `datasets`."""
    project = Path(project)
    last = LastBuild.of(project)
    found = list(_in_captures(project, last.captures))
    for path in sorted(project.glob(f"dataset*/{RECORD}")) if datasets and last.dataset else ():
        if re.fullmatch(r"dataset(-\d+)?", name := path.parent.name) and name != last.dataset:
            found.append(Superseded(path.parent, f"the last build made {last.dataset}"))
    for path in sorted(project.glob(f"{CAMERA}-{'[0-9a-f]' * 8}")) if last.camera else ():
        if path.name != last.camera and is_untouched(path):
            found.append(Superseded(path, f"the last build used {last.camera}"))
    return [each for each in found if not each.path.is_symlink()]


def _in_captures(project: Path, current: dict[str, str]) -> Iterator[Superseded]:
    from gddne.repro.train.report import VIEWS_SHEET  # the last file that a run writes

    models = {project / files.run: files for files in models_in(project)}
    for work in sorted(path.parent for path in project.glob(f"{CAPTURES}/*/{DONE}")):
        newer = current.get(work.name.rpartition("-")[0])
        if _has_users_files(project, work):
            continue
        if not any(run.parent == work for run in models):
            if newer and work.name not in current.values():
                yield Superseded(work, f"it was captured again, as {newer}")
            continue
        for run in sorted(path.parent for path in work.glob(f"run-*/{VIEWS_SHEET}")):
            if run not in models:
                yield Superseded(run, "a later run replaced its model")
            elif (model := models[run].model).exists() and not models[run].foreign():
                reason = f"its weights are in {MODELS}/{model.name}"
                yield from (Superseded(path, reason) for path in sorted(run.glob(SNAPSHOTS)))


def _has_users_files(project: Path, work: Path) -> bool:
    """Whether anything in a capture's folder was added or edited by someone else."""
    retired = (files for run in work.glob("run-*") for files in models_in(project, run))
    ours = {path for files in retired for path in set(files.present) - set(files.foreign())}
    for manifest in work.glob(f"cutouts/*/{CUTOUT_MANIFEST}"):
        written = ((manifest.parent / name, mark) for name, mark in read_manifest(manifest).items())
        ours |= {
            path for path, mark in written if path.is_file() and digest(path.read_bytes()) == mark
        }
    others = (path.relative_to(work).as_posix() for path in set(find_files(work)) - ours)
    return not all(map(OUR_FILES.fullmatch, others))


def clean_project(project: Path, chosen: list[Superseded] | None = None) -> None:
    """Remove what is superseded, or those of `chosen` that still are."""
    wanted = find_superseded(project) if chosen is None else chosen
    with locked(Path(project) / ".lock"):
        for each in set(wanted) & set(find_superseded(project, datasets=True)):
            (shutil.rmtree if each.path.is_dir() else Path.unlink)(each.path)
