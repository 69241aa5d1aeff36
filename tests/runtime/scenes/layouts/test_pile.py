import numpy as np
from runtime.scenes.making import scenes

PILE = {"layout": "pile", "size": (320, 240), "objects": 40}


def test_a_bin_is_full_and_darker_further_down(boxes):
    for scene in scenes(boxes, 4, **PILE):
        masks = [label.full_mask(scene.size_wh) for label in scene.labels]
        levels = [np.median(scene.image[mask].max(1)) for mask in masks]
        assert len(masks) > 34
        assert np.any(masks, 0)[50:-50, 60:-60].mean() > 0.85
        assert np.mean(levels[-5:]) < 0.7 * np.mean(levels[:5])
        assert np.ptp([label.roll for label in scene.labels]) > 270


def test_some_bins_hold_one_class_and_some_several(boxes):
    found = scenes(boxes, 16, **PILE)
    assert {len({label.category for label in scene.labels}) for scene in found} == {1, 2}
