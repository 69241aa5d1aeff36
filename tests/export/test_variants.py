import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from toys import run, toy_recipe

from gddne.export import stage
from gddne.repro.cli import main
from gddne.runtime.model import outputs
from gddne.runtime.model.card import variant_path
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.poses import sample_poses


def signature(values):
    dims = (value.type.tensor_type.shape.dim for value in values)
    return {v.name: [d.dim_param or d.dim_value for d in each] for v, each in zip(values, dims)}


def test_the_file_contract(fast_model, paper_model):
    fast, paper = onnx.load(fast_model), onnx.load(paper_model)
    for precision in ("fp32", "fp16", "int8"):
        model = onnx.load(variant_path(fast_model, precision))
        onnx.checker.check_model(model, full_check=True)
        assert {node.domain for node in model.graph.node} == {""}
        assert signature(model.graph.input) == {"view": ["N", 4]}
    assert signature(fast.graph.output) == {"rgb": ["N", 3, 32, 32], "matte": ["N", 1, 32, 32]}
    assert signature(paper.graph.input) == {"view": ["N", 4], "transform": ["N", 8]}
    assert list(signature(paper.graph.output)) == ["rgb"]


@pytest.mark.parametrize("precision", ["int8", "fp16"])
def test_variants_agree_with_float_on_new_poses(fast_model, precision):
    exact, variant = Generator(fast_model), Generator(variant_path(fast_model, precision))
    poses = sample_poses(exact.card.covered, np.arange(21), seed=5)
    found = outputs.agreement(variant.outputs(poses), exact.outputs(poses))
    assert found.decibels >= 40
    assert found.matte_iou >= 0.99


def test_int8_cannot_saturate_without_vnni(fast_model):
    """Such a CPU sums two u8 x s8 products in 16 bits, whichever two it pairs."""
    graph = onnx.load(variant_path(fast_model, "int8")).graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    weights = [constants[node.input[3]] for node in graph.node if node.op_type == "QLinearConv"]
    assert len(weights) == 4
    assert not {"ConvTranspose", "Conv"} & {node.op_type for node in graph.node}
    for weight in weights:
        assert weight.dtype == np.int8
        assert 2 * 255 * np.abs(weight.astype(int)).max() <= 2**15 - 1


def test_a_poor_variant_is_left_out_and_a_stale_one_removed(
    fast_model, tmp_path, monkeypatch, capsys
):
    shutil.copy(variant_path(fast_model, "int8"), tmp_path / "m.int8.onnx")
    monkeypatch.setattr(outputs, "LEAST_DECIBELS", 58)
    assert list(stage.export_onnx(fast_model.parent / "run", tmp_path / "m.onnx")) == ["fp16"]
    assert "Left out m.int8.onnx" in capsys.readouterr().err
    assert not (tmp_path / "m.int8.onnx").exists()


def test_an_unusual_net_exports_without_int8(tmp_path, views_file):
    solver, net = toy_recipe(tmp_path, "paper"), tmp_path / "paper.prototxt"
    leaky = 'name: "relu_conv3" relu_param { negative_slope: 0.2 }'
    net.write_text(net.read_text().replace('name: "relu_conv3"', leaky))
    run(main, "train", views_file, "--out", tmp_path / "run", "--solver", solver, "--iterations", 2)
    assert "leaky" in run(main, "export", "--onnx", tmp_path / "run", "--out", tmp_path / "m.onnx")
    assert Generator(tmp_path / "m.onnx").card.name == "box"


def test_a_folder_from_caffe_needs_its_views(tmp_path, paper_model, views_file):
    folder = shutil.copytree(paper_model.parent / "run", tmp_path / "run")
    (folder / "run.json").unlink()
    command = ["export", "--onnx", folder, "--out", tmp_path / "m.onnx"]
    assert "--views" in run(main, *command, fails=True)
    run(main, *command, "--views", views_file, "--keys", 12)
    assert Generator(tmp_path / "m.onnx").card == Generator(paper_model).card
