"""The same weights give the same blobs and gradients in Caffe, torch and ONNX."""

import numpy as np
import onnxruntime as ort
import pytest
import torch
from caffe_cases import INPUT, OUR_NAMES, answer, live, relative, run_caffe, small_job

from gddne.export.graph import float_model
from gddne.prototxt.fillers import initial_weights
from gddne.prototxt.net import read_net
from gddne.prototxt.run import Trained
from gddne.prototxt.snapshot import read_weights, write_weights
from gddne.prototxt.solver import packaged
from gddne.repro.net.model import CaffeNet
from gddne.runtime.model.card import Card
from gddne.runtime.model.poses import PoseRange

TOLERANCE = 1e-4


def break_ties_as(model, theirs):
    """Of a million units, a few lie within rounding of 0, where a ReLU's slope jumps.

    Those, and only those, are put on the side where Caffe has them.
    """

    def nudge(on, values):
        tied = (values > 0) != on
        assert tied.sum() <= 5
        assert (values * tied).abs().max() <= 1e-6 * values.abs().max()
        return values - values.detach() * tied + 1e-30 * (tied & on)

    for layer, module in model.steps:
        if layer.type == "ReLU":
            on = torch.from_numpy(theirs[f"blob {layer.top}"] > 0)
            module.register_forward_pre_hook(lambda _, given, on=on: nudge(on, *given))


def torch_passes(net, weights, inputs, theirs=None):
    model = CaffeNet(net, weights).requires_grad_(True)
    if theirs:
        break_ties_as(model, theirs)
    blobs = model(**{name: torch.from_numpy(values) for name, values in inputs.items()})
    model.objective(blobs).backward()
    found = {f"blob {name}": blob.detach().numpy() for name, blob in blobs.items()}
    for layer, module in model.steps:
        for index, blob in enumerate(module.parameters() if layer.params else ()):
            if layer.params[index].lr_mult:
                found[f"gradient {layer.name} {index}"] = blob.grad.numpy()
    return found


def onnx_outputs(net, weights, inputs, learned_transforms=True):
    card = Card("x", net.pixels, learned_transforms, 1, (PoseRange(0, 360, 0, 0),), ())
    model = float_model(Trained(net.deployed(), weights, card)).SerializeToString()
    session = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    for batch in inputs:
        outputs = session.run(None, {name: batch[name] for name in names})
        yield {each.name: values for each, values in zip(session.get_outputs(), outputs)}


def full_size(recipe):
    """A packaged net with its fillers' weights, and biases that are not zero."""
    net, rng = read_net(packaged(recipe)), np.random.default_rng(0)
    weights = initial_weights(net, 0)
    for _, bias in weights.values():
        bias += rng.normal(0, 0.05, bias.shape)
    return net, weights, lambda n: {k: rng.random((n, *s), "f") for k, s in net.inputs.items()}


@pytest.mark.parametrize("recorded", [True, pytest.param(False, marks=live)])
def test_every_layer_type_matches_caffe(tmp_path, recorded):
    net, weights, samples = small_job(tmp_path, INPUT, 0.5)
    inputs = {name: values[:2] for name, values in samples.items()}
    theirs = answer(tmp_path, "passes", recorded)
    theirs |= {f"blob {ours}": theirs[f"blob {name}"] for name, ours in OUR_NAMES.items()}
    ours = torch_passes(net, weights, inputs)
    assert len(ours) == 23
    for name, values in ours.items():
        assert relative(values, theirs[name]) < TOLERANCE, name
    (outputs,) = onnx_outputs(net, weights, [inputs])
    assert relative(outputs["rgb"], theirs["blob image"]) < TOLERANCE


@live
@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_full_size_net_matches_caffe(tmp_path, recipe):
    net, weights, draw = full_size(recipe)
    text = packaged(recipe).read_text().replace(f"dim: [{net.batch},", "dim: [2,")
    (tmp_path / "net.prototxt").write_text(text)
    write_weights(tmp_path / "start.caffemodel.h5", net, weights)
    np.savez(tmp_path / "inputs.npz", **(inputs := draw(2)))
    theirs = {k: v for k, v in run_caffe(tmp_path, "passes").items() if "_split_" not in k}
    ours = torch_passes(net, weights, inputs, theirs)
    assert {name for name in theirs if name.startswith("blob")} <= set(ours)
    assert recipe == "fast" or set(ours) == set(theirs)
    errors = {name: relative(values, theirs[name]) for name, values in ours.items()}
    (outputs,) = onnx_outputs(net, weights, [inputs])
    errors |= {f"onnx {k}": relative(values, theirs[f"blob {k}"]) for k, values in outputs.items()}
    worst = max(errors, key=errors.get)
    print(f"{recipe}: {len(errors)} arrays, worst {worst} at {errors[worst]:.1e}")
    assert errors[worst] < TOLERANCE, worst
    binary = read_weights(tmp_path / "binary.caffemodel", net)
    assert all(np.array_equal(a, b) for k in weights for a, b in zip(binary[k], weights[k]))


@live
def test_fillers_have_caffes_spread(tmp_path):
    text = packaged("paper").read_text().replace("dim: [128,", "dim: [1,")
    (tmp_path / "net.prototxt").write_text(text)
    ours = initial_weights(read_net(packaged("paper")), 0)
    for name, spread in run_caffe(tmp_path, "fillers").items():
        assert ours[name][0].std() == pytest.approx(spread, rel=0.1)


@pytest.mark.parametrize("recipe", ["paper", "fast", "fast_256"])
def test_torch_matches_onnx_at_any_batch_size(recipe):
    net, weights, draw = full_size(recipe)
    model, learned = CaffeNet(net.deployed(), weights), recipe == "paper"
    batches = [draw(size) for size in (1, 2, 5)]
    for inputs, outputs in zip(batches, onnx_outputs(net, weights, batches, learned)):
        with torch.no_grad():
            t = torch.from_numpy(inputs["transform"]) * learned
            blobs = model(view=torch.from_numpy(inputs["view"]), transform=t)
        assert list(outputs) == net.outputs
        for name, values in outputs.items():
            assert values.std() > 0.01
            assert relative(values, blobs[name].numpy()) < TOLERANCE
