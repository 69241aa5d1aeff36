import pytest
from toys import contents, film, write_files


def test_a_model_that_build_did_not_write_is_never_replaced(tmp_path, build):
    film(tmp_path / "footage/rice")
    model = write_files(tmp_path, {"project/models/rice.onnx": "mine"}) / "project/models/rice.onnx"
    assert "did not write" in build(fails=True)
    assert model.read_text() == "mine"
    model.unlink()
    build()
    models = contents(model.parent)
    model.unlink()
    build()
    assert contents(model.parent) == models
    model.write_text("retrained by hand")
    assert "did not write" in build("--iterations", 2, fails=True)
    assert model.read_text() == "retrained by hand"


def test_two_spellings_of_one_name_get_a_model_each(tmp_path, build):
    film(tmp_path / "footage/caf\u00e9")
    if (tmp_path / "footage/cafe\u0301").exists():
        pytest.skip("this file system takes the two for one name")
    film(tmp_path / "footage/cafe\u0301", (2, 1, 0))
    build()
    models = [path for path in tmp_path.glob("project/models/*.onnx") if len(path.suffixes) == 1]
    assert len({path.read_bytes() for path in models}) == 2
    assert (tmp_path / "project/classes.txt").read_text() == "caf\u00e9\n"


def test_earlier_settings_get_their_model_back_with_no_snapshot_kept(tmp_path, build):
    film(tmp_path / "footage/rice")
    build()
    first = contents(tmp_path / "project/models")
    assert "Training" in build("--iterations", 2)
    assert contents(tmp_path / "project/models") != first
    assert "Training" not in build()
    assert contents(tmp_path / "project/models") == first
    assert [*tmp_path.glob("project/**/*_iter_*"), *tmp_path.glob("project/**/*fp16*")] == []
