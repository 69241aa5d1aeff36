import numpy as np
import pytest
from runtime.scenes.making import labels, scenes
from toys import photos, write_files

from gddne.runtime.images import write_image


def test_a_backgrounds_own_labels_are_kept_and_updated(tmp_path, cutouts):
    photos(tmp_path, 1, size=(160, 120))
    (tmp_path / "classes.txt").write_text("person\nred\n")
    (tmp_path / "room0.txt").write_text("1 .25 .25 .75 .25 .75 .75 .25 .75\n0 .1 .1 .1 .1\n")
    settings = {"backgrounds": tmp_path}
    (alone,) = labels(cutouts, 1, settings=settings, objects=0)
    assert (alone.category, alone.xyxy, alone.visible) == (1, (40, 30, 120, 90), 1)
    scene = scenes(cutouts, 1, settings=settings, objects=8)[0]
    assert 0 < scene.labels[-1].visible < 1
    assert np.sum([label.full_mask((160, 120)) for label in scene.labels], axis=0).max() == 1


@pytest.mark.parametrize(
    ("row", "least"), [("0 .4 .4 .6 .4 .6 .6 .4 .6", 0.7), ("0 .5 .5 .2 .2", 0.85)]
)
def test_pasted_things_keep_off_a_backgrounds_own_object(tmp_path, cutouts, row, least):
    photo = np.zeros((120, 160, 3), np.uint8)
    photo[48:72, 64:96] = 0, 255, 0
    write_image(tmp_path / "shelf.png", photo)
    write_files(tmp_path, {"shelf.txt": row, "classes.txt": "red"})
    settings, shown = {"backgrounds": tmp_path, "val": 0}, []
    for scene in scenes(cutouts, 30, settings=settings, objects=20, occlusion=0.3, jpeg=100):
        shown.append((scene.image[48:72, 64:96, 1] > 127).mean())
        assert scene.labels[-1].visible == pytest.approx(shown[-1], abs=0.05)
    assert least - 0.05 < min(shown) < 0.95
