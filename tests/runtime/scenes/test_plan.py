from collections import Counter

import numpy as np
import pytest
from runtime.scenes.making import labels, scenes

from gddne.runtime.images import write_image
from gddne.runtime.scenes.plan import Planner, SpriteIndex, SpriteRange
from gddne.runtime.scenes.style import Style


def test_validation_takes_one_scene_of_each_ten_at_any_place():
    planners = [Planner(None, Style(), seed, 0.1, 0) for seed in (0, 1)]
    held = [[n for n in range(2000) if planner.split(n) == "val"] for planner in planners]
    assert [number // 10 for number in held[0]] == list(range(200))
    assert len(set(np.diff(held[0]))) > 12
    assert len(set(held[0]) & set(held[1])) < 40


@pytest.mark.parametrize("captures", [1, 3])
def test_a_cameras_cutouts_take_a_third_of_the_training_pastes(captures):
    sources = *[SpriteRange(0, 9)] * captures, SpriteRange(9, 2, model_made=True)
    sprites = SpriteIndex((sources,), (1,), None, (None,), None, None, 11)
    plans = list(map(Planner(sprites, Style(), 0, 0.5, 0).plan, range(200)))
    for split, share in (("train", 1 / 3), ("val", 0)):
        seen = [x.model_made for plan in plans if plan.split == split for x in plan.instances]
        assert np.mean(seen) == pytest.approx(share, rel=0.1)


def test_classes_and_poses_are_covered_evenly(cutouts):
    found = Counter((label.category, label.pose) for label in labels(cutouts, 300, objects=1))
    assert len(found) == 6
    assert max(found.values()) - min(found.values()) <= 6


def test_weights_and_elevations(cutouts):
    found = labels(cutouts, 200, objects=1, class_weights="red=3", elevation="10-20")
    assert sum(label.category for label in found) == pytest.approx(150, abs=2)
    assert {label.pose[1] for label in found} == {15}


def test_real_sizes_keep_their_ratio(cutouts):
    apart = {"occlusion": 0, "truncation": 0, "rotation": 0, "elevation": 0, "size": (640, 480)}
    found = scenes(cutouts, 16, objects=2, real_sizes="blue=10,red=20", **apart)
    widths = [{label.category: label.xywh[2] for label in scene.labels} for scene in found]
    ratios = [each[1] / each[0] for each in widths if len(each) == 2]
    assert len(ratios) > 4
    assert ratios == pytest.approx([2] * len(ratios), rel=0.12)


@pytest.mark.parametrize("source", ["cutouts", "paper_model"])
def test_the_paper_style_has_22_combinations_in_equal_shares(request, source):
    found = labels(request.getfixturevalue(source), 44, "paper")
    kinds = np.add.reduceat(np.abs([label.transform for label in found]), [0, 2, 3, 5, 6, 7], 1) > 0
    assert Counter(Counter(map(tuple, kinds)).values()) == {2: 22}
    assert kinds.sum(1).max() == 2


def test_a_share_of_the_objects_lie_any_way_up(tmp_path):
    write_image(tmp_path / "bar/a.png", np.full((10, 60, 4), 255, np.uint8))
    found = labels(tmp_path, 300, objects=1, rotation=0, truncation=0, any_way_up=0.4)
    on_end = [label.xywh[3] > label.xywh[2] for label in found]
    assert np.mean(on_end) == pytest.approx(0.4 / 2, abs=0.06)
