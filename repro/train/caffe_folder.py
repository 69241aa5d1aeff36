"""`repro export --caffe`: a run folder in which plain `caffe train` works."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from gddne.prototxt.run import SOLVER, create_run, read_record
from gddne.prototxt.solver import with_length
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.plan import plan_run
from gddne.repro.train.settings import CAFFE_SAMPLES, TrainSettings
from gddne.runtime.console import progress, say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import atomic, locked, write_file

SAMPLE_LIST = "sample.txt"
FILE_BYTES = 256 << 20  # Caffe loads one file at a time, whole
CPU = 0


def export_caffe(
    source: Path, out: Path, settings: TrainSettings | None = None, samples: int = CAFFE_SAMPLES
) -> Path:
    """`source` is a views.h5, or a run whose capture and key views are to be used.

    The sample is the first batches that `repro train` would draw, so both see the same data until
    Caffe reaches its end and starts over.
    """
    source, out, settings = Path(source), Path(out), settings or TrainSettings()
    if record := read_record(source):
        keys = settings.keys or record.settings.get("keys")
        held_out = settings.hold_out_rings or record.settings.get("hold_out_rings")
        settings = replace(settings, keys=keys, hold_out_rings=held_out)
        source = Path(record.views)
    plan = plan_run(source, out, settings)
    if plan.solver.gddne.in_betweens or plan.solver.gddne.muon_lr or plan.solver.gddne.fitted_start:
        raise GddneError("--solver", "Caffe cannot run the fast recipe", "Use --solver paper.")
    if plan.resumed and not (out / SAMPLE_LIST).exists():
        raise GddneError(out, "it holds a run of `repro train`", "Choose another --out.")
    solver, net = with_length(plan.solver, settings.iterations or plan.solver.max_iter), plan.net
    solver.ClearField("gddne")
    solver.solver_mode = CPU  # `caffe train -gpu 0` overrides it
    training_set = TrainingSet.of(plan.keys, plan.record.card.learned_transforms)
    batches, per_file = (
        -(-samples // net.batch),
        max(1, FILE_BYTES // (16 * net.pixels**2 * net.batch)),
    )
    names: list[str] = []
    with locked(out / ".lock"):
        for start in progress(range(0, batches, per_file), "sampling"):
            indices = range(start, min(start + per_file, batches))
            blobs = [training_set.batch(plan.seed, index, net.batch).blobs() for index in indices]
            names.append(f"sample_{len(names):03}.h5")
            with atomic(out / names[-1]) as partial, h5py.File(partial, "w") as file:
                for name in net.inputs:
                    file[name] = np.concatenate([each[name] for each in blobs])
        write_file(out / SAMPLE_LIST, "".join(f"{name}\n" for name in names))
        create_run(out, net, solver, plan.record, SAMPLE_LIST)
    say(f"Wrote {batches * net.batch} samples. In {out}, run: caffe train -solver {SOLVER}")
    return out
