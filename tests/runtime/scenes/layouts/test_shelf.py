import numpy as np
from runtime.scenes.making import labels, scenes
from toys import photos

from gddne.runtime.images import write_image
from gddne.runtime.model.poses import azimuth_apart

SHELF = {"layout": "shelf", "size": (640, 480)}


def test_a_shelf_holds_as_many_as_were_asked_for(boxes, rooms):
    given = {"backgrounds": rooms, "val": 0}
    counts = [len(each.labels) for each in scenes(boxes, 8, "default", given, empty=0, **SHELF)]
    assert 100 <= min(counts) < max(counts) <= 200
    among_others = scenes(
        boxes, 3, objects=150, distractor_count=20, made_distractors=True, **SHELF
    )
    assert [(each.placed, each.unplaced) for each in among_others] == [(150, 0)] * 3


def test_neighbours_are_mostly_one_product_and_some_stand_behind(boxes):
    found = labels(boxes, 1, objects=150, **SHELF)
    centres = np.array([np.reshape(each.xyxy, (2, 2)).mean(0) for each in found])
    nearest = np.linalg.norm(centres - centres[:, None], axis=2).argsort(1)[:, 1]
    assert np.mean([a.category == found[b].category for a, b in zip(found, nearest)]) > 0.8
    assert 0.02 < np.mean([each.visible < 0.6 for each in found]) < 0.3


def test_most_show_the_stated_front(boxes):
    found = labels(boxes, 3, front="red=100,blue=-60", **SHELF)
    apart = [azimuth_apart(each.pose[0], (300, 100)[each.category]) for each in found]
    assert 0.8 < np.mean(np.less(apart, 35)) < 0.99


def test_rows_follow_the_bands_of_a_stand_mask(tmp_path, boxes):
    photos(tmp_path, 1, size=(640, 480))
    rows, columns = np.indices((480, 640))
    bands = (abs((rows - columns / 20) % 150 - 120) < 4) & (columns > 100)
    write_image(tmp_path / "room0.mask.png", np.uint8(bands) * 255)
    found = labels(boxes, 3, settings={"backgrounds": tmp_path, "val": 0}, boxes="whole", **SHELF)
    feet = np.array([((each.xyxy[0] + each.xyxy[2]) / 2, each.xyxy[3]) for each in found])
    assert np.mean(bands[*feet.astype(int).T[::-1]]) > 0.8
    assert np.median([each.xywh[3] for each in found]) > 60
