import onnx
from toys import run

from gddne.runtime.cli import main


def test_what_is_not_our_model_is_named(tmp_path, fast_model):
    model = onnx.load(fast_model)
    model.metadata_props[0].value = '{"format_version": 3}'
    onnx.save(model, tmp_path / "newer.onnx")
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "foreign.onnx")
    (tmp_path / "cut.onnx").write_bytes(fast_model.read_bytes()[:5000])
    (tmp_path / "empty.onnx").touch()
    causes = {"newer": "Upgrade", "foreign": "not one of", "cut": "whole", "empty": "whole"}
    for name, cause in (causes | {"missing": "no such"}).items():
        output = run(
            main, "views", tmp_path / f"{name}.onnx", "--out", tmp_path / "out", fails=True
        )
        assert f"{name}.onnx" in output
        assert cause in output
    assert not (tmp_path / "out").exists()
