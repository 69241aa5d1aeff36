"""A project's models. Only files that `repro build` wrote are ever replaced or moved."""

import json
import unicodedata
from dataclasses import replace
from pathlib import Path

from gddne.repro.capture.views import read_views
from gddne.repro.memory import release_memory
from gddne.repro.project.captures import StoredCapture
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, read_text, write_file
from gddne.runtime.model.card import PRECISIONS, variant_path

MODELS = "models"
EXPORTING = "exporting"
SNAPSHOTS = "gddne_iter_*.h5"


class ModelFiles:
    """NAME.onnx and its variants, with the hidden record of where they came from.

    They lie in the project's models folder, or in `folder`, their run's, once they are retired.
    The record's first line is the run. The files' digests follow, or EXPORTING until there are any.
    """

    def __init__(self, out: Path, stem: str, folder: Path | None = None) -> None:
        self.out, self.model = out, (folder or out / MODELS) / f"{stem}.onnx"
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
        self.run, self.digests = run, digests

    def move_to(self, target: ModelFiles) -> None:
        """The float model goes last, so that whoever finds it also finds its variants."""
        ours = set(self.present) - set(self.foreign())
        target.write_record(self.run, [EXPORTING])
        for precision in reversed(PRECISIONS):
            if (path := variant_path(self.model, precision)) in ours:
                path.replace(variant_path(target.model, precision))
        target.write_record(self.run, file_digests(target.present))
        self.record.unlink()

    def retire(self) -> None:
        """Move them into their run's folder, from where a later build can take them back."""
        self.move_to(ModelFiles(self.out, self.model.stem, self.out / self.run))


def models_in(out: Path, folder: Path | None = None) -> list[ModelFiles]:
    records = sorted((folder or out / MODELS).glob(".*.origin"))
    return [ModelFiles(out, record.stem[1:], folder) for record in records]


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


def model_of(capture: StoredCapture, out: Path, settings: TrainSettings) -> Path:
    """The model of this capture under these settings, which is trained only if there is none."""
    from gddne.export.stage import export_onnx  # the cut-out source needs no onnx
    from gddne.prototxt.run import TEXTURE
    from gddne.repro.train.plan import given_settings
    from gddne.repro.train.report import VIEWS_SHEET, warn_if_poor
    from gddne.repro.train.stage import train

    settings = replace(settings, solver=settings.solver or "fast")
    run = capture.work / f"run-{digest(json.dumps(given_settings(settings)))[:8]}"
    files, run_name = ModelFiles(out, capture.stem), run.relative_to(out).as_posix()
    files.check_ours()
    if files.run != run_name or not files.model.exists():
        retired = [each for each in models_in(out, run) if each.model.exists()]
        retired = [each for each in retired if not each.foreign()]
        had_snapshots = (run / VIEWS_SHEET).exists() and any(run.glob(SNAPSHOTS))
        if not retired:
            release_memory()
            train(capture.views, run, settings)
        files.check_ours()
        if files.run not in ("", run_name):
            files.retire()
        if retired:
            retired[0].move_to(files)
        else:
            files.write_record(run_name, [EXPORTING])
            export_onnx(run, files.model, variants=("int8",))
            # The model holds the same weights. What an earlier build kept is for `repro clean`.
            for path in () if had_snapshots else (*run.glob(SNAPSHOTS), *run.glob(TEXTURE)):
                path.unlink()
    files.write_record(run_name, file_digests(files.present))
    warn_if_poor(run)
    return files.model


def lacks_shape(model: Path, capture: StoredCapture) -> bool:
    """Whether a shape was looked for and not found. Version 1 of the views gave no chance to."""
    from gddne.runtime.model.generator import read_card

    return not read_card(model).photo_pixels and bool(read_views(capture.views).full_size)


def retire_models(out: Path, captures: list[StoredCapture]) -> None:
    """Retire those of captures that are gone, or a renamed class would show twice."""
    stems = {unicodedata.normalize("NFC", capture.stem) for capture in captures}
    for files in models_in(out):
        if unicodedata.normalize("NFC", files.model.stem) not in stems:
            files.retire()
            say(f"{files.model.name} has no capture any more, and is now in {out / files.run}")
