"""`repro experiment`."""

from collections.abc import Sequence
from pathlib import Path

from gddne.repro.experiments import generator, synthesis
from gddne.repro.experiments.figures import Rows
from gddne.repro.experiments.settings import ExperimentSettings
from gddne.repro.experiments.study import Study
from gddne.runtime.errors import GddneError
from gddne.runtime.files import locked

EXPERIMENTS = {
    "similarity": generator.similarity,
    "key-views": generator.key_views,
    "view-count": generator.view_count,
    "transforms": generator.transforms,
    "scenes": generator.scenes,
    "backgrounds": synthesis.backgrounds,
    "foregrounds": synthesis.foregrounds,
    "real-vs-synthetic": synthesis.real_vs_synthetic,
}


def run_experiment(
    name: str, captures: Sequence[Path], out: Path, settings: ExperimentSettings | None = None
) -> Rows:
    """Write `out`/NAME.csv, .md and .png, and return the table's rows."""
    if name not in EXPERIMENTS:
        raise GddneError(name, "there is no such experiment", f"Use {', '.join(EXPERIMENTS)}.")
    paths = [Path(path).resolve() for path in captures]
    study = Study(name, paths, Path(out), settings or ExperimentSettings())
    with locked(study.out / f".{name}.lock"):
        return EXPERIMENTS[name](study)
