"""Scenes cover the classes and the views evenly, in no pattern."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from gddne.runtime.scenes.plan import Planner, SpriteIndex, SpriteRange
from gddne.runtime.scenes.style import Style


def plans(classes, views, scenes, seed=0, objects=15):
    sprite_ranges = tuple((SpriteRange(number * views, views),) for number in range(classes))
    shares = tuple((np.arange(1, classes + 1) / classes).tolist())
    sprite_index = SpriteIndex(
        sprite_ranges, shares, None, (None,) * classes, None, None, classes * views
    )
    planner = Planner(sprite_index, Style(objects=objects, empty=0), seed, 0.1, 0)
    return [planner.plan(index).instances for index in range(scenes)]


def test_a_class_repeats_in_a_scene_about_as_often_as_chance_has_it():
    pairs = [pair for instances in plans(40, 100, 400) for pair in combinations(instances, 2)]
    same = np.mean([a.category == b.category for a, b in pairs])
    assert 0.8 / 40 < same < 1.1 / 40


def test_every_pair_of_classes_meets_and_each_is_as_frequent():
    scenes = [
        sorted(instance.category for instance in instances) for instances in plans(100, 10, 800)
    ]
    assert len({(a, b) for scene in scenes for a, b in combinations(scene, 2) if a != b}) == 4950
    assert set(Counter(number for scene in scenes for number in scene).values()) == {120}


def test_two_seeds_share_no_more_views_than_chance_has_it():
    first, second = (
        [{t.sprite for t in instances} for instances in plans(2, 180, 200, s)] for s in (0, 1)
    )
    assert np.mean([len(a & b) / 15 for a, b in zip(first, second)]) < 1.5 * 15 / 360


@pytest.mark.parametrize("views", [3, 72, 180])
def test_views_are_covered_evenly(views):
    counts = Counter(
        instance.sprite for instances in plans(3, views, 720) for instance in instances
    )
    assert len(counts) == 3 * views
    assert np.std(list(counts.values())) < 0.35 * (3600 / views) ** 0.5  # chance would give 1


def test_the_views_of_a_scene_are_not_tied_to_each_other():
    scenes = plans(2, 180, 4000, objects=2)
    assert len({abs(a.sprite - b.sprite) % 180 for a, b in scenes}) > 170
