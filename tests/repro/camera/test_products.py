from toys import flat_cutouts

from gddne.repro.camera.products import Products
from gddne.runtime.scenes.settings import SceneSettings


def test_cutouts_go_to_their_class_as_the_list_spells_it(tmp_path):
    for folder in ("front/soup_can", "back/soup_can", "only/box"):
        flat_cutouts(tmp_path / folder, (200, 0, 0), count=2)
    sources = [tmp_path / name for name in ("front", "back", "only")]
    found = Products(sources, ["box", "retired", "Soup Can"], SceneSettings()).cutouts()
    assert [[path.parent.name for path in own] for own in found] == [
        ["box"] * 2,
        [],
        ["soup_can"] * 4,
    ]
