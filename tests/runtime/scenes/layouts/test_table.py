import numpy as np
import pytest
from runtime.scenes.making import labels, scenes
from toys import photos

from gddne.runtime.images import write_image

TABLE = {"layout": "table", "size": (320, 240), "objects": 14, "any_way_up": 0, "truncation": 0}


def test_nearer_objects_are_larger_and_seen_from_higher(boxes):
    for scene in scenes(boxes / "red", 5, tilt=40, occlusion=0, **TABLE):
        rows = [(each.xyxy[3], each.mask.area, each.pose[1]) for each in scene.labels]
        assert (np.corrcoef(np.transpose(rows))[0] > 0.5).all()


def test_what_hides_an_object_stands_nearer(boxes):
    hidden = 0
    for scene in scenes(boxes, 10, tilt=15, boxes="whole", **TABLE):
        for far in (each for each in scene.labels if each.visible < 0.8):
            left, top, right, bottom = far.xyxy
            others = (each for each in scene.labels if each is not far)
            over = [e for e in others if e.full_mask(scene.size_wh)[top:bottom, left:right].any()]
            assert max(each.xyxy[3] for each in over) >= bottom - 2
            hidden += 1
    assert hidden > 10


def test_from_straight_above_tops_point_away_from_the_middle(boxes):
    found = labels(boxes, 6, tilt=90, occlusion=0, **TABLE)
    centres = np.array([np.reshape(each.xyxy, (2, 2)).mean(0) for each in found]) - (160, 120)
    ups = -np.sin(np.radians([(each.roll, each.roll + 90) for each in found]))
    assert np.median((centres * ups).sum(1) / np.hypot(*centres.T)) > 0.99
    assert min(each.pose[1] for each in found) >= 55


@pytest.mark.parametrize(("share", "is_upright"), [(0, True), (1, False)])
def test_objects_stand_or_lie(boxes, share, is_upright):
    found = labels(boxes, 6, tilt=30, **TABLE | {"any_way_up": share})
    assert (np.percentile([abs(each.roll) for each in found], 80) < 20) == is_upright


def test_shadows_touch_their_objects(boxes):
    style = TABLE | {"objects": 3, "scale": 0.15, "occlusion": 0, "background": "white"}
    for scene in scenes(boxes, 6, tilt=45, shadows=1, jpeg=100, **style):
        for label in scene.labels:
            left, _, right, bottom = label.xyxy
            assert scene.image[min(bottom, 239), left:right, 1].min() < 235


def test_objects_stand_on_the_stand_mask(tmp_path, boxes):
    photos(tmp_path, 1, size=(320, 240))
    write_image(tmp_path / "room0.mask.png", np.uint8(np.indices((240, 320))[0] // 40 == 4) * 255)
    given = {"backgrounds": tmp_path, "val": 0}
    found = labels(boxes, 6, settings=given, tilt=15, boxes="whole", **TABLE)
    assert len(found) > 20
    assert all(158 < each.xyxy[3] < 215 for each in found)
