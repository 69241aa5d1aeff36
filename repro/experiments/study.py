"""What every experiment needs: its captures, its trained nets, remembered results, and a report."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.experiments.figures import Rows
from gddne.repro.experiments.settings import ExperimentSettings
from gddne.runtime.console import say
from gddne.runtime.digests import fingerprint
from gddne.runtime.errors import GddneError
from gddne.runtime.files import atomic, digest, find_files, read_json, write_json
from gddne.runtime.labels.writer import write_lines
from gddne.runtime.settings import flag
from gddne.runtime.tables import csv_line


def _content(path: Path) -> str:
    return (
        fingerprint(path.parent, [path]) if path.is_file() else fingerprint(path, find_files(path))
    )


class Study:
    """Work is kept in `out`/work under a digest of its inputs, so a rerun finds what is done, and
    experiments that share a folder share their nets."""

    def __init__(
        self, name: str, captures: Sequence[Path], out: Path, settings: ExperimentSettings
    ) -> None:
        self.name, self.captures, self.out, self.settings = name, list(captures), out, settings
        self._keys = {path: _content(path) for path in self.captures}

    def need(self, setting: str) -> Any:
        if not (value := getattr(self.settings, setting)):
            raise GddneError(flag(setting), f"the {self.name} experiment needs it", "Pass it.")
        return value

    def place(self, path: Path, *more: object) -> Path:
        key = digest(self._keys[path], json.dumps(more))
        return self.out / "work" / f"{path.stem}-{key[:8]}"

    def views(self, path: Path) -> Path:
        """The views of a capture folder, or the file that was given."""
        if path.is_file():
            return path
        place = self.place(path, self.settings.pixels)
        if not (place / "views.h5").exists():
            settings = CaptureSettings(self.settings.pixels)
            if not capture(path, place / "views.h5", settings).views:
                cause = f"it holds no turn, which the {self.name} experiment needs"
                raise GddneError(path, cause, "If it is one, put it in a folder named like el15.")
        return place / "views.h5"

    def cutouts(self, path: Path) -> Path:
        """A folder of one class's cut-outs, made from a capture unless it is one already."""
        if any(file.name.endswith(".shot.jpg") for file in find_files(path)):
            return path
        place = self.place(path, "cutouts")
        self.remember(
            place.name, lambda: bool(capture(path, place / "views.h5", cutouts=place / path.name))
        )
        return place / path.name

    def label(self, path: Path) -> str:
        return read_views(path).name if path.is_file() else path.name

    def run(self, path: Path, recipe: str, keys: int = 30) -> Path:
        from gddne.repro.train.stage import train

        settings = self.settings.training(recipe, keys)
        place = self.place(path, self.settings.pixels, settings.saved() | {"device": None})
        return train(self.views(path), place, settings)

    @cached_property
    def _key(self) -> str:
        folders = [self.settings.backgrounds, self.settings.real, *(self.settings.images or ())]
        contents = [_content(folder) for folder in folders if folder]
        return digest(json.dumps(self.settings.saved()), *self._keys.values(), *contents)

    def remember(self, cell: str, work: Callable[[], Any]) -> Any:
        """The result of `work`, which must suit JSON, from an earlier run if one got that far."""
        path = self.out / "work" / "results" / f"{digest(self.name, self._key, cell)}.json"
        if not path.exists():
            write_json(path, {"cell": cell, "result": work()})
        return read_json(path)["result"]

    def report(self, rows: Rows, figure: Figure) -> Rows:
        header = list(dict.fromkeys(key for row in rows for key in row))
        cells = [[row.get(key, "") for key in header] for row in rows]
        write_lines(self.out / f"{self.name}.csv", (csv_line(*line) for line in [header, *cells]))
        shown = [[f"{c:.4g}" if isinstance(c, float) else str(c) for c in line] for line in cells]
        lines = [
            "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |"
            for line in [header, ["---"] * len(header), *shown]
        ]
        write_lines(self.out / f"{self.name}.md", lines)
        self.save(figure, self.name)
        say("\n".join([*lines, f"Wrote {self.out / self.name}.csv, .md and .png"]))
        return rows

    def save(self, figure: Figure, name: str) -> None:
        with atomic(self.out / f"{name}.png") as partial:
            figure.savefig(partial, dpi=110)
