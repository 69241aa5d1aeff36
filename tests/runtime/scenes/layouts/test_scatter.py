import numpy as np
from runtime.scenes.making import labels
from toys import photos

from gddne.runtime.images import write_image


def test_placement_ends_when_there_is_no_room(cutouts):
    crowded = {"objects": 300, "scale": 1.5, "occlusion": 0, "truncation": 0}
    assert 0 < len(labels(cutouts, 1, **crowded)) < 5


def test_objects_stand_where_the_mask_allows(tmp_path, cutouts):
    photos(tmp_path, 1, size=(160, 120))
    shelf = np.zeros((120, 160), np.uint8)
    shelf[90:95] = 255
    write_image(tmp_path / "room0.mask.png", shelf)
    found = labels(cutouts, 20, settings={"backgrounds": tmp_path}, boxes="whole")
    assert len(found) > 20
    assert all(90 < label.xyxy[3] <= 95 for label in found)
