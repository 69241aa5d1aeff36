import shutil

import numpy as np
import pytest
from runtime.scenes.making import labels, scenes
from toys import flat_cutouts

from gddne.runtime.images import write_image
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style


def test_the_splits_share_no_background(tmp_path, cutouts):
    for index in range(10):
        write_image(tmp_path / f"a/{index}.png", np.full((50, 70, 3), 20 * index, np.uint8))
    shutil.copytree(tmp_path / "a", tmp_path / "copies")
    levels = {"train": set(), "val": set()}
    for scene in scenes(cutouts, 200, settings={"backgrounds": tmp_path, "val": 0.2}, objects=0):
        levels[scene.split].add(round(scene.image.mean() / 20))
    assert (len(levels["train"]), len(levels["val"])) == (8, 2)
    assert not levels["train"] & levels["val"]


@pytest.mark.parametrize("change", [{"remix": 0}, {"shadows": 1}, {"exposure": 2, "noise": 40}])
def test_a_change_of_look_moves_no_object(cutouts, rooms, change):
    def boxes(**style):
        return [
            each.xyxy for each in labels(cutouts, 4, "default", {"backgrounds": rooms}, **style)
        ]

    assert boxes() == boxes(**change) != []


def test_distractors_are_pasted_and_get_no_label(tmp_path, cutouts):
    settings = SceneSettings(distractors=flat_cutouts(tmp_path / "other", (0, 255, 0)))
    style = make_style("paste", size=(160, 120), background="black", objects=1, jpeg=100)
    found = list(Scenes([cutouts], 5, settings, style))
    assert len(found) == 5
    for scene in found:
        green = scene.image[..., 1] > 200
        (label,) = scene.labels
        assert green.any()
        assert green[label.full_mask(scene.size_wh)].mean() < 0.02
