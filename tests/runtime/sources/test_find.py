from toys import flat_cutouts

from gddne.runtime.sources.find import find_sources
from gddne.runtime.sources.source import SpriteNeeds


def test_sources_of_one_name_share_a_class(tmp_path, fast_model):
    flat_cutouts(tmp_path / "box/standing", (9, 9, 9))
    flat_cutouts(tmp_path / "box/lying", (9, 9, 9))
    flat_cutouts(tmp_path / "can/el15", (9, 9, 9))
    models = sorted(fast_model.parent.glob("*.onnx"))
    found = find_sources([tmp_path, *models], SpriteNeeds())
    assert [source.name for source in found] == ["box", "box", "box", "can"]
    assert [each.name for each in find_sources([tmp_path / "can"], SpriteNeeds())] == ["can"]
