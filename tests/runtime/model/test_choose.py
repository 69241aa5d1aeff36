import shutil

import onnxruntime as ort
import pytest
from toys import run

from gddne.runtime.cli import main
from gddne.runtime.model import choose
from gddne.runtime.model.card import variant_path
from gddne.runtime.model.generator import CPU, CUDA
from gddne.runtime.model.settings import ModelSettings

HAS_CUDA = choose.has_gpu() and CUDA in ort.get_available_providers()


def test_the_fastest_variant_of_the_same_weights_is_taken(tmp_path, fast_model, paper_model):
    output = run(main, "info", fast_model, "--check", "--device", "cpu")
    assert f"box.int8.onnx (int8) on {CPU}" in output
    assert ": good" in output
    shutil.copy(paper_model, tmp_path / "m.onnx")
    shutil.copy(variant_path(fast_model, "int8"), tmp_path / "m.int8.onnx")
    output = run(main, "info", tmp_path / "m.onnx", "--device", "cpu")
    assert "other weights" in output
    assert "m.onnx (fp32)" in output
    assert "(int8)" in run(main, "info", tmp_path / "m.int8.onnx")
    assert "no fp16" in run(main, "info", tmp_path / "m.onnx", "--precision", "fp16", fails=True)


@pytest.mark.skipif(HAS_CUDA, reason="CUDA works here")
@pytest.mark.parametrize("gpu", [False, True])
def test_the_cpu_is_never_a_silent_fallback(fast_model, monkeypatch, gpu):
    monkeypatch.setattr(choose, "has_gpu", lambda: gpu)
    assert ("has a GPU, but" in run(main, "info", fast_model)) == gpu
    assert '".[cuda]"' in run(main, "info", fast_model, "--device", "cuda", fails=True)


@pytest.mark.skipif(not HAS_CUDA, reason="needs onnxruntime with CUDA")
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_cuda_agrees_with_the_cpu(tmp_path, fast_model, precision):
    generator = choose.open_model(fast_model, ModelSettings("cuda", precision))
    assert (generator.provider, generator.card.precision) == (CUDA, precision)
    assert choose.against_cpu(generator, fast_model).good
    options = ["--count", 100, "--device", "cuda", "--precision", precision]
    assert CUDA in run(main, "views", fast_model, *options, "--out", tmp_path)
    assert len(list(tmp_path.glob("images/*.png"))) == 100


def test_both_onnxruntime_packages_get_a_message(monkeypatch, capsys):
    monkeypatch.setattr(choose.metadata, "version", lambda name: "1.32")
    choose.check_installation.__wrapped__()
    assert "pip uninstall" in capsys.readouterr().err
