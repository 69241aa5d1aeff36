import numpy as np
import pytest
from runtime.scenes.making import scenes
from toys import write_files

from gddne.runtime.images import bounds_above, write_image

OUTLINE, BOX = "0 .05 .3 .5 .3 .5 .5 .05 .5", "0 .275 .4 .45 .2"


def on_a_photo(folder, cutouts, row, **style):
    """Scenes with nothing pasted, on a wide photo of a green bar that a crop may cut."""
    photo = np.zeros((120, 200, 3), np.uint8)
    photo[36:60, 10:100] = 0, 255, 0
    write_image(folder / "shelf.png", photo)
    write_files(folder, {"shelf.txt": row, "classes.txt": "red"})
    settings = {"real_train": folder, "real_share": 1, "val": 0}
    return list(scenes(cutouts, 40, settings=settings, objects=0, background="black", **style))


def heights(found):
    return np.array([scene.labels[0].xywh[3] for scene in found])


def test_the_label_of_a_turned_photo_is_tight_on_its_object(tmp_path, cutouts):
    found = on_a_photo(tmp_path, cutouts, OUTLINE, any_way_up=1)
    for scene in found:
        (label,), green = scene.labels, np.ascontiguousarray(scene.image[..., 1])
        assert label.xywh == pytest.approx(bounds_above(green, 127), abs=2)
        assert (label.full_mask((160, 120)) != (green > 127)).sum() < 0.03 * label.mask.area
    assert heights(found).max() > 70
    assert 0.15 < (heights(found) == 24).mean() < 0.5


def test_a_photo_is_only_zoomed_if_objects_have_one_rotation(tmp_path, cutouts):
    found = heights(on_a_photo(tmp_path, cutouts, OUTLINE, rotation=90))
    assert 20 < found.min() < found.max() < 35


def test_a_photo_with_only_boxes_is_never_turned(tmp_path, cutouts):
    assert heights(on_a_photo(tmp_path, cutouts, BOX, any_way_up=1)) == pytest.approx(24)
