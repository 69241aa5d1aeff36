"""A project's models. Only files that `repro build` wrote are ever replaced or moved."""

import json
import unicodedata
from dataclasses import replace
from pathlib import Path

from gddne.repro.project.captures import Shoot
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, read_text, write_file
from gddne.runtime.model.card import PRECISIONS, variant_path

MODELS = "models"
EXPORTING = "exporting"


class ModelFiles:
    """NAME.onnx and its variants, with the hidden record of where they came from.

    The record's first line is the run. The files' digests follow, or EXPORTING until there are any.
    """

    def __init__(self, out: Path, stem: str) -> None:
        self.out, self.model = out, out / MODELS / f"{stem}.onnx"
        self.record = self.model.with_name(f".{stem}.origin")
        self.run, *self.digests = (
            read_text(self.record).split("\n") if self.record.exists() else [""]
        )

    @property
    def present(self) -> list[Path]:
        return [path for kind in PRECISIONS if (path := variant_path(self.model, kind)).exists()]

    def foreign(self) -> list[Path]:
        """Those that build did not write as they are."""
        files = self.present
        if not self.run:
            return files
        if not self.digests:  # a record of gddne 0.1.0
            return _of_other_weights(files, self.out / self.run)
        found = () if self.digests == [EXPORTING] else zip(files, file_digests(files))
        return [path for path, content in found if content not in self.digests]

    def check_ours(self) -> None:
        for path in self.foreign():
            cause = "build did not write this model as it is now, and will not replace it"
            raise GddneError(path, cause, "Move it away, or choose another --out.")

    def write_record(self, run: str, digests: list[str]) -> None:
        write_file(self.record, "\n".join([run, *digests]))


def _of_other_weights(files: list[Path], run: Path) -> list[Path]:
    from gddne.export.stage import weights_digest
    from gddne.prototxt.run import load_trained
    from gddne.prototxt.snapshot import snapshots
    from gddne.runtime.model.generator import Generator

    def weights(path: Path) -> str | None:
        try:
            return Generator(path).card.weights
        except GddneError:
            return None

    found = {path: weights(path) for path in files}
    trained = weights_digest(load_trained(run)) if run.is_dir() and snapshots(run) else None
    return [path for path, own in found.items() if not own or own != (trained or own)]


def model_of(shoot: Shoot, out: Path, settings: TrainSettings) -> Path:
    from gddne.export.stage import export_onnx  # the cut-out source needs no onnx
    from gddne.repro.train.plan import given_settings
    from gddne.repro.train.report import warn_if_poor
    from gddne.repro.train.stage import train

    settings = replace(settings, solver=settings.solver or "fast")
    run = shoot.work / f"run-{digest(json.dumps(given_settings(settings)))[:8]}"
    files, run_name = ModelFiles(out, shoot.stem), run.relative_to(out).as_posix()
    files.check_ours()
    is_whole = files.model.exists() and len(files.present) >= len(files.digests)
    if files.run != run_name or files.digests == [EXPORTING] or not is_whole:
        train(shoot.views, run, settings)
        files.check_ours()
        files.write_record(run_name, [EXPORTING])
        export_onnx(run, files.model)
    files.write_record(run_name, file_digests(files.present))
    warn_if_poor(run)
    return files.model


def retire_models(out: Path, shoots: list[Shoot]) -> None:
    """Move those of captures that are gone back to their runs, or a renamed class shows twice."""
    stems = {unicodedata.normalize("NFC", shoot.stem) for shoot in shoots}
    for record in sorted((out / MODELS).glob(".*.origin")):
        if unicodedata.normalize("NFC", record.stem[1:]) not in stems:
            files = ModelFiles(out, record.stem[1:])
            run = out / files.run
            for path in sorted(set(files.present) - set(files.foreign())):
                run.mkdir(parents=True, exist_ok=True)
                path.replace(run / path.name)
                if path == files.model:
                    say(f"{path.name} has no capture any more, and is now in {run}")
            record.unlink()
