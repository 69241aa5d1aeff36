import numpy as np
from runtime.scenes.making import scenes

from gddne.runtime.images import write_image


def test_light_varies_an_objects_brightness_within_the_exposure(tmp_path):
    write_image(tmp_path / "tile/a.png", np.full((40, 40, 4), (130, 130, 130, 255), np.uint8))
    found = scenes(tmp_path, 60, objects=1, truncation=0, rotation=0, exposure=0.5)
    stops = [np.log2(np.median(s.image[s.labels[0].full_mask(s.size_wh)]) / 130) for s in found]
    assert -0.53 < min(stops) < -0.4 < 0.4 < max(stops) < 0.53


def test_a_tint_multiplies_its_own_class_alone(tmp_path):
    for name in ("plain", "tinted"):
        write_image(tmp_path / name / "a.png", np.full((40, 40, 4), (100, 100, 100, 255), np.uint8))
    found = scenes(tmp_path, 6, objects=1, tints="tinted=0.5:1:2")
    colours = {
        s.labels[0].category: np.median(s.image[s.labels[0].full_mask(s.size_wh)], 0) for s in found
    }
    assert np.allclose([colours[0], colours[1]], [(100, 100, 100), (50, 100, 200)], atol=4)
