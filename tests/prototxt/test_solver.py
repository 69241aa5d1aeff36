import pytest

from gddne.prototxt.solver import read_recipe


@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_the_small_net_has_the_papers_layers(recipe):
    full, small = (read_recipe(recipe, pixels)[1] for pixels in (128, 32))
    assert (small.pixels, small.shapes["reshape"]) == (32, (256, 2, 2))
    assert [layer.name for layer in small.layers] == [layer.name for layer in full.layers]
