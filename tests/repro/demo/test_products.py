from repro.capture.filming import listing

from gddne.repro.demo.products import film_products, paint_backgrounds
from gddne.runtime.images import image_size_wh


def test_the_demos_footage_has_the_promised_shape(tmp_path):
    film_products(tmp_path / "captures")
    paint_backgrounds(tmp_path / "rooms", 4)
    assert len(list(tmp_path.glob("captures/*/el*/az*.jpg"))) == 2 * 3 * 24
    assert {image_size_wh(path) for path in (tmp_path / "rooms").iterdir()} == {(640, 480)}
    assert len(set(listing(tmp_path / "rooms").values())) == 4
