import pytest

from gddne.runtime.errors import GddneError
from gddne.runtime.scenes.style import make_style


def test_a_settings_file_lies_between_the_style_and_the_flags(tmp_path):
    (tmp_path / "s.yaml").write_text("style: paste\nobjects: 2-3\nrotation: [-5, 5]\nmirror: yes\n")
    style = make_style(file=tmp_path / "s.yaml", objects=7)
    assert (style.objects, style.rotation, style.mirror, style.noise) == ((7, 7), (-5, 5), True, 0)
    for text in ("objcts: 1", "objects: 4-1", "- a list", "a: [", "blur: {a: 1}"):
        (tmp_path / "s.yaml").write_text(text)
        with pytest.raises(GddneError, match=r"s\.yaml"):
            make_style(file=tmp_path / "s.yaml")
