import numpy as np
from runtime.scenes.making import scenes

from gddne.runtime.images import write_image


def test_remixing_varies_backgrounds_and_never_moves_a_product(tmp_path, cutouts):
    write_image(tmp_path / "bare.png", np.full((120, 160, 3), 100, np.uint8))
    write_image(tmp_path / "shelf.png", np.full((120, 160, 3), (250, 0, 0), np.uint8))
    (tmp_path / "classes.txt").write_text("red\n")
    (tmp_path / "shelf.txt").write_text("0 .5 .5 1 1\n")
    found = list(
        scenes(cutouts, 30, settings={"backgrounds": tmp_path, "val": 0}, objects=0, remix=1)
    )
    assert {bool(scene.labels) for scene in found} == {True, False}
    for scene in found:
        if scene.labels:
            assert np.abs(scene.image.astype(int) - (250, 0, 0)).max() < 4
        else:
            assert np.ptp(scene.image, axis=2).max() < 4  # grey, so none of it is the shelf's
    assert len({round(scene.image.mean()) for scene in found}) > 6
