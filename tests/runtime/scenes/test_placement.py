import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from runtime.labels.reference import bounds

from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style

WIDTH, HEIGHT = 160, 120


@settings(max_examples=12)
@given(st.integers(0, 2**40), st.floats(0, 0.9), st.floats(0, 0.9), st.floats(0.05, 1.5))
def test_masks_are_the_visible_pixels(cutouts, seed, occlusion, truncation, scale):
    bounded = {"occlusion": occlusion, "truncation": truncation, "scale": (scale / 2, scale)}
    plain = {"background": "black", "edges": "hard", "jpeg": 100, "objects": 6}
    style = make_style("paste", size=(WIDTH, HEIGHT), **bounded, **plain)
    found = list(Scenes([cutouts], 3, SceneSettings(seed=seed), style))
    assert any(scene.labels for scene in found)
    for scene in found:
        masks = [label.full_mask(scene.size_wh) for label in scene.labels]
        assert np.sum(masks, axis=0).max(initial=0) <= 1
        painted = np.zeros((HEIGHT, WIDTH))
        for label, mask in zip(scene.labels, masks):
            assert list(label.xywh) == bounds(mask)
            assert label.visible >= (1 - occlusion) * (1 - truncation) - 0.001
            painted[mask] = (0.114, 0.299)[label.category] * 255  # the luma of blue and of red
        assert np.mean(np.abs(scene.image @ [0.299, 0.587, 0.114] - painted) > 25) < 0.02


def test_whole_boxes_hold_the_visible_ones(cutouts, rooms):
    settings = SceneSettings(backgrounds=rooms)
    visible, whole = (
        [label.xyxy for scene in Scenes([cutouts], 4, settings, style) for label in scene.labels]
        for style in (make_style(boxes="visible"), make_style(boxes="whole"))
    )
    growth = (np.array(whole) - visible) * [-1, -1, 1, 1]
    assert growth.min() == 0 < growth.max()
