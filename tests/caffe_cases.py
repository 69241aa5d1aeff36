"""The jobs that real Caffe and gddne both do, and the bridge to Caffe.

`python tests/caffe_cases.py` records Caffe's answers to the small ones in tests/parity/recorded/,
for machines with no Caffe. GDDNE_CAFFE names an install: see .ci/install-caffe.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from gddne.prototxt.net import read_net
from gddne.prototxt.snapshot import write_weights

CAFFE = os.environ.get("GDDNE_CAFFE")
PARITY = Path(__file__).parent / "parity"
live = pytest.mark.skipif(not CAFFE, reason="GDDNE_CAFFE does not name a Caffe install")
STEPS, BATCH = 20, 2

# Every supported layer type, in unusual forms and under names of its own.
LAYERS = """
layer { name: "a" type: "InnerProduct" bottom: "v" top: "a" param { lr_mult: 2 decay_mult: 3 }
        param { lr_mult: 0.5 decay_mult: 0 } inner_product_param { num_output: 5 } }
layer { name: "b" type: "InnerProduct" bottom: "t" top: "b"
        inner_product_param { num_output: 3 bias_term: false } }
layer { name: "join" type: "Concat" bottom: "b" bottom: "a" top: "ab" concat_param { axis: -1 } }
layer { name: "leak" type: "ReLU" bottom: "ab" top: "leaky" relu_param { negative_slope: 0.1 } }
layer { name: "c" type: "InnerProduct" bottom: "leaky" top: "c" param { lr_mult: 0 }
        inner_product_param < num_output: 12 > }
layer { name: "fold" type: "Reshape" bottom: "c" top: "map"
        reshape_param { shape { dim: [2, -1, 2, 2] } } }
layer { name: "up" type: 'Deconvolution' bottom: "map" top: "up"
        convolution_param { num_output: 2 kernel_size: 4 stride: 2 pad: 1 } }
layer { name: "cut" type: "ReLU" bottom: "up" top: "up" }
layer { name: "mix" type: "Convolution" bottom: "up" top: "mix"
        convolution_param { num_output: 2 kernel_h: 3 kernel_w: 1 pad_h: 1 pad_w: 0 stride: 2 } }
layer { name: "out" type: "Deconvolution" bottom: "mix" top: "image"
        convolution_param { num_output: 3 kernel_size: [3, 3] stride: 3 } }
layer { name: "sed" type: "EuclideanLoss" bottom: "image" bottom: "truth" top: "sed"
        loss_weight: %g }
"""
INPUT = """layer { name: "in" type: "Input" top: "v" top: "t" top: "truth" input_param {
    shape { dim: [2, 4] } shape { dim: [2, 8] } shape { dim: [2, 3, 6, 6] } } }"""
HDF5 = """layer { name: "in" type: "HDF5Data" top: "v" top: "t" top: "truth"
    hdf5_data_param { source: "list.txt" batch_size: 2 } }"""
OUR_NAMES = {"v": "view", "t": "transform", "truth": "rgb_target", "image": "rgb"}

ADAM = 'type: "Adam" base_lr: 0.01 momentum: 0.9 momentum2: 0.999 delta: 1e-6 '
SGD = "base_lr: 0.002 momentum: 0.9 weight_decay: 0.01 "
# name: (solver, loss weight). A weight of 1e-6 brings the gradients down to delta's size.
SOLVERS = {
    "adam_step": (ADAM + 'lr_policy: "step" gamma: 0.5 stepsize: 12', 1e-6),
    "adam_poly": (ADAM + 'lr_policy: "poly" power: 2 weight_decay: 0.1 iter_size: 2', 1),
    "sgd_multistep": (SGD + 'lr_policy: "multistep" gamma: 0.1 stepvalue: [6, 14]', 1),
    "sgd_fixed": (SGD + 'lr_policy: "fixed" iter_size: 2 clip_gradients: 20', 1),
}


def run_caffe(folder, *job):
    command = [Path(CAFFE, "bin/python").absolute(), PARITY / "caffe_side.py", *map(str, job)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    return dict(np.load(folder / "found.npz"))


def relative(ours, theirs):
    return np.abs(np.reshape(ours, theirs.shape) - theirs).max() / np.abs(theirs).max()


def small_job(folder, data, loss_weight):
    """Write the small net, its start and its samples. RandomState's stream never changes."""
    (folder / "net.prototxt").write_text(data + LAYERS % loss_weight)
    net, dice = read_net(folder / "net.prototxt"), np.random.RandomState(0)
    weights = {
        layer.name: [dice.normal(0.05, 0.3, p.shape).astype("f") for p in layer.params]
        for layer in net.learnable
    }
    write_weights(folder / "start.caffemodel.h5", net, weights)
    shapes = {"v": (4,), "t": (8,), "truth": (3, 6, 6)}
    samples = {k: dice.randn(2 * STEPS * BATCH, *shape).astype("f") for k, shape in shapes.items()}
    np.savez(folder / "inputs.npz", **{name: values[:BATCH] for name, values in samples.items()})
    write_samples(folder, samples)
    return net, weights, {OUR_NAMES[name]: values for name, values in samples.items()}


def write_samples(folder, samples):
    (folder / "list.txt").write_text("samples.h5\n")
    with h5py.File(folder / "samples.h5", "w") as file:
        file.update(samples)


def solver_job(folder, name):
    text, loss_weight = SOLVERS[name]
    extras = 'net: "net.prototxt" max_iter: 25 solver_mode: CPU display: 0 snapshot_prefix: "c" '
    (folder / "solver.prototxt").write_text(f"{extras} snapshot_format: HDF5 {text}")
    return small_job(folder, HDF5, loss_weight)


def answer(folder, name, recorded):
    """Caffe's result for the job `name`, whose files are in `folder`."""
    if recorded:
        return dict(np.load(PARITY / "recorded" / f"{name}.npz"))
    return run_caffe(folder, "passes") if name == "passes" else run_caffe(folder, "steps", STEPS)


if __name__ == "__main__":
    for name in ("passes", *SOLVERS):
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            solver_job(folder, name) if name in SOLVERS else small_job(folder, INPUT, 0.5)
            np.savez(PARITY / "recorded" / f"{name}.npz", **answer(folder, name, recorded=False))
