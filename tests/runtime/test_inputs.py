import shutil

import pytest
from PIL import Image
from toys import flat_cutouts, run

from gddne.runtime.classes import extended, read_classes
from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image
from gddne.runtime.scenes import inputs
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.find import find_sources
from gddne.runtime.sources.source import SpriteNeeds


def test_class_lists(tmp_path):
    (tmp_path / "data.yaml").write_text("names:\n  1: no\n  0: 007\n")
    (tmp_path / "names.txt").write_bytes("\ufeffcafe\u0301 \r\ntea\r\n\r\n".encode())
    assert read_classes(tmp_path / "data.yaml") == ["007", "no"]
    assert read_classes(tmp_path / "names.txt") == ["café", "tea"]
    assert extended(["tea"], ["box10", "tea", "box2"]) == ["tea", "box2", "box10"]


def test_sources_of_one_name_share_a_class(tmp_path, fast_model):
    flat_cutouts(tmp_path / "box/standing", (9, 9, 9))
    flat_cutouts(tmp_path / "box/lying", (9, 9, 9))
    flat_cutouts(tmp_path / "can/el15", (9, 9, 9))
    models = sorted(fast_model.parent.glob("*.onnx"))
    found = find_sources([tmp_path, *models], SpriteNeeds())
    assert [source.name for source in found] == ["box", "box", "box", "can"]
    assert [each.name for each in find_sources([tmp_path / "can"], SpriteNeeds())] == ["can"]


def test_cutouts_are_thinned_evenly_to_fit_the_bank(tmp_path, rooms, monkeypatch):
    (first,) = flat_cutouts(tmp_path / "box", (9, 9, 9), count=1).iterdir()
    for azimuth in range(1, 100):
        shutil.copy(first, first.with_name(f"el00_az{azimuth:03}.png"))
    settings, style = SceneSettings(backgrounds=rooms), Style()
    whole = inputs.Inputs([tmp_path], settings, style).sources[0]
    monkeypatch.setattr(inputs, "BANK_BYTES", whole.bank_bytes / 2)
    assert inputs.Inputs([tmp_path], settings, style).sources[0].files == whole.files[::2]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--count", 0], "--count"),
        (["--size", "100000x100000"], "--size"),
        (["--scale", "0.5-0.1"], "--scale"),
        (["--val", "nan"], "--val"),
        (["--shard", "5/4"], "--shard"),
        (["--format", "xml"], "--format"),
        (["--elevation", "70-80"], "--elevation"),
        (["--class-weights", "green=2"], "green"),
        (["--real-sizes", "red=2"], "blue"),
        (["--classes", "missing.txt"], "missing.txt"),
        (["--background", "unaltered"], "shot.jpg"),
        (["--format", "yolo-seg", "--boxes", "whole"], "--boxes"),
    ],
)
def test_absurd_options_are_named_before_any_work(tmp_path, cutouts, rooms, options, named):
    command = ["scenes", cutouts, "--backgrounds", rooms, "--out", tmp_path / "out"]
    assert named in run(main, *command, *options, fails=True)
    assert not (tmp_path / "out").exists()


def test_bad_files_are_named(tmp_path, cutouts, rooms):
    def refusal(source=cutouts, backgrounds=rooms, out=tmp_path / "out"):
        return run(main, "scenes", source, "--backgrounds", backgrounds, "--out", out, fails=True)

    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    assert "no transparency" in refusal(source=rooms)
    assert "no models and no cut-outs" in refusal(source=tmp_path / "empty")
    assert "no readable image" in refusal(backgrounds=tmp_path / "empty")
    (tmp_path / "empty/room.CR3").touch()
    assert ".cr3 files" in refusal(backgrounds=tmp_path / "empty")
    assert "it is a file" in refusal(backgrounds=tmp_path / "file")
    assert "cannot be written" in refusal(out=tmp_path / "file/out")
    assert "inside the input" in refusal(out=rooms / "out")
    mixed = shutil.copytree(cutouts, tmp_path / "mixed")
    shutil.copy(next(mixed.glob("red/*")), mixed / "logo.png")
    assert "classes are unclear" in refusal(source=mixed)
    numbered = shutil.copytree(rooms, tmp_path / "numbered")
    (numbered / "room1.txt").write_text("0 .5 .5 .1 .1")
    assert "which class" in refusal(backgrounds=numbered)


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    Image.new("1", (15_000, 15_000)).save(tmp_path / "huge.png")
    with pytest.raises(GddneError, match="210,000,000 pixels"):
        read_image(tmp_path / "huge.png")
