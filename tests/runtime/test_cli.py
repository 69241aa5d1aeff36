"""The command line's help, and its messages for input that cannot be used."""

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
