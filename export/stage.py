"""`repro export --onnx`: the float model, and each variant that is close enough to it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gddne.export.graph import float_model, half_model
from gddne.export.int8 import int8_model
from gddne.prototxt.layers import UnsupportedError
from gddne.prototxt.run import Trained, load_trained
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import atomic, digest, locked
from gddne.runtime.model.card import Card, variant_path
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.outputs import LEAST_DECIBELS, LEAST_IOU, Agreement, agreement
from gddne.runtime.model.poses import sample_poses, view_codes
from gddne.runtime.transform import transforms_in_turn

CALIBRATION_VIEWS, CHECK_VIEWS = 64, 16


def export_onnx(
    run: Path, out: Path, card: Card | None = None, variants: tuple[str, ...] = ("int8", "fp16")
) -> dict[str, Agreement]:
    """Write `out` and its variants, and return how close each written variant is to float.

    `run` is a run folder or one snapshot in it. `card` serves a folder that Caffe made.
    """
    run, out = Path(run), Path(out)
    if out.suffix != ".onnx":
        raise GddneError(out, "a model's name must end in .onnx", "Pass --out NAME.onnx.")
    trained = load_trained(run, card)
    trained = replace(trained, card=replace(trained.card, weights=weights_digest(trained)))
    with locked(out.with_name(f".{out.name}.lock")):
        # The float model appears last, so that whoever finds it also finds its variants.
        with atomic(out) as partial:
            partial.write_bytes(float_model(trained).SerializeToString())
            kept = _write_variants(trained, Generator(partial), out, variants)
        say(f"Wrote {out}")
    return kept


def weights_digest(trained: Trained) -> str:
    blobs = (blob for blobs in trained.weights.values() for blob in blobs)
    return digest(*(np.ascontiguousarray(blob).data for blob in blobs))


def _write_variants(
    trained: Trained, reference: Generator, out: Path, variants: tuple[str, ...]
) -> dict[str, Agreement]:
    indices = np.arange(CALIBRATION_VIEWS + CHECK_VIEWS)
    poses, t = (
        sample_poses(trained.card.covered, indices, seed=0),
        transforms_in_turn(indices, seed=0),
    )
    feed = {"view": view_codes(poses[CHECK_VIEWS:]), "transform": t[CHECK_VIEWS:]}
    unseen = poses[:CHECK_VIEWS], t[:CHECK_VIEWS]
    trusted, kept = reference.outputs(*unseen), {}
    for precision in variants:
        path = variant_path(out, precision)
        variant = replace(trained, card=replace(trained.card, precision=precision))
        try:
            model = int8_model(variant, feed) if precision == "int8" else half_model(variant)
            with atomic(path) as partial:
                partial.write_bytes(model.SerializeToString())
                found = agreement(Generator(partial).outputs(*unseen), trusted)
                if not found.good:
                    need = f"{LEAST_DECIBELS:g} dB and {LEAST_IOU}"
                    raise UnsupportedError(f"against float it has {found}, and needs {need}")
        except UnsupportedError as error:
            path.unlink(missing_ok=True)  # an earlier export's, of other weights
            say(f"Left out {path.name}: {error}.")
        else:
            kept[precision] = found
            say(f"Wrote {path} ({found} against float)")
    return kept
