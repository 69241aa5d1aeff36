"""Runs inside Caffe's own Python 3.6: `caffe_side.py JOB`, in the folder of the job's files."""

import sys

import caffe
import numpy as np


def passes():
    """net.prototxt with start.caffemodel.h5, forward and backward on inputs.npz."""
    net = caffe.Net("net.prototxt", caffe.TRAIN)
    net.load_hdf5("start.caffemodel.h5")
    for name, values in np.load("inputs.npz").items():
        net.blobs[name].data[...] = values
    net.forward()
    net.backward()
    found = {"blob " + name: blob.data for name, blob in net.blobs.items()}
    for name, blobs in net.params.items():
        found.update({f"gradient {name} {i}": blob.diff for i, blob in enumerate(blobs)})
    net.save("binary.caffemodel")
    return found


def steps(count, state=None):
    """solver.prototxt for `count` iterations, from start.caffemodel.h5 or from a solver state."""
    solver = caffe.get_solver("solver.prototxt")
    if state:
        solver.restore(state)
    else:
        solver.net.load_hdf5("start.caffemodel.h5")
    solver.step(int(count))
    solver.snapshot()
    return {
        f"{name} {i}": blob.data.copy()
        for name, blobs in solver.net.params.items()
        for i, blob in enumerate(blobs)
    }


def fillers():
    net = caffe.Net("net.prototxt", caffe.TRAIN)
    return {name: blobs[0].data.std() for name, blobs in net.params.items()}


if __name__ == "__main__":
    np.savez("found.npz", **globals()[sys.argv[1]](*sys.argv[2:]))
