import random

import numpy as np
import pytest
from runtime.scenes.making import scenes

from gddne.runtime.images import write_image
from gddne.runtime.scenes.effects.light import light
from gddne.runtime.scenes.instance import PlannedInstance
from gddne.runtime.scenes.style import make_style
from gddne.runtime.scenes.warp import warp_sprite
from gddne.runtime.sources.bank import make_sprite
from gddne.runtime.transform import Transform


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


def relit_balls(rotation, count=60, share=1):
    """A flat grey disc with a ball's normals, under one light after another."""
    x, y = (np.indices((64, 64))[::-1] - 31.5) / 30
    z = np.sqrt(np.clip(1 - x * x - y * y, 0, 1))
    disc = np.uint8(np.dstack([z > 0] * 4) * (100, 100, 100, 255))
    sprite = make_sprite(disc, normals=np.uint8(np.dstack([x, y, z]).clip(-1, 1) * 127 + 128))
    instance = PlannedInstance(0, 0, 60, Transform(rotation_radians=rotation))
    style, rng = make_style("paste", relight=share), random.Random(0)
    for _ in range(count):
        light(warped := warp_sprite(instance, sprite, style, rng), style, rng)
        yield np.ma.array(warped.on_black[..., 0], mask=warped.alpha < 255)


def test_only_the_stated_share_of_pastes_is_relit():
    untouched = [(ball == 100).all() for ball in relit_balls(0, count=200, share=0.3)]
    assert np.mean(untouched) == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("rotation", [0, 1.5, 3.1])
def test_lamps_shine_from_above_however_an_object_is_turned(rotation):
    balls = np.ma.array(list(relit_balls(rotation)))
    half = balls.shape[1] // 2
    assert balls[:, :half].mean() > 1.4 * balls[:, half:].mean()
    assert balls[:, :, :half].mean() == pytest.approx(balls[:, :, half:].mean(), rel=0.12)
    assert np.median([ball.mean() for ball in balls]) == pytest.approx(100, abs=4)
