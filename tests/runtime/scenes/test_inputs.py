import shutil

from toys import flat_cutouts

from gddne.runtime.scenes import inputs
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style, make_style


def test_cutouts_are_thinned_evenly_to_fit_the_bank(tmp_path, rooms, monkeypatch):
    (first,) = flat_cutouts(tmp_path / "box", (9, 9, 9), count=1).iterdir()
    for azimuth in range(1, 100):
        shutil.copy(first, first.with_name(f"el00_az{azimuth:03}.png"))
    settings, style = SceneSettings(backgrounds=rooms), Style()
    whole = inputs.Inputs([tmp_path], settings, style).sources[0]
    monkeypatch.setattr(inputs, "BANK_BYTES", whole.bank_bytes / 2)
    assert inputs.Inputs([tmp_path], settings, style).sources[0].files == whole.files[::2]


def test_a_class_list_and_weights_match_in_any_spelling(tmp_path, cutouts):
    (tmp_path / "classes.txt").write_text("RED\nBlue\n")
    settings, style = SceneSettings(classes=tmp_path / "classes.txt"), {"background": "black"}
    found = Scenes([cutouts], 2, settings, make_style(class_weights="blue=0", **style))
    assert found.classes == ["RED", "Blue"]
    assert {label.category for scene in found for label in scene.labels} == {0}
