"""The command line's help, and its messages for input that cannot be used."""

import shutil

import pytest
from toys import run

from gddne.runtime.cli import main


def test_shadow_and_shadows_stand_apart_in_the_help():
    assert "--shadow" not in run(main, "scenes", "--help")
    sections = run(main, "scenes", "--help-all").split("\n\n")
    (fill,), (share,) = (
        [section for section in sections if f"\n  {flag} " in section]
        for flag in ("--shadow", "--shadows")
    )
    assert fill.startswith("Blending")
    assert share.startswith("Style")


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
