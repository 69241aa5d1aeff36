import cv2
import numpy as np
import pytest

from gddne.repro.camera.style import edge_blur, sensor_noise, view_settings
from gddne.repro.detect.sighting import Match, Sighting

SQUARES = np.float32((np.indices((480, 640)) // 40).sum(0) % 2 * 150 + 50)


@pytest.mark.parametrize("sigma", [2, 8])
def test_noise_is_measured_apart_from_edges(sigma):
    noise = np.random.default_rng(0).normal(0, sigma, SQUARES.shape).astype(np.float32)
    assert sensor_noise(SQUARES + noise) == pytest.approx(sigma, rel=0.15)


@pytest.mark.parametrize("sigma", [1.5, 3])
def test_blur_is_measured_on_edges(sigma):
    found, sharp = edge_blur(cv2.GaussianBlur(SQUARES, (0, 0), sigma)), edge_blur(SQUARES)
    assert (found**2 - sharp**2) ** 0.5 == pytest.approx(sigma, rel=0.25)


def test_a_class_that_was_seen_often_enough_gets_its_usual_tint():
    seen = [(0, [0.5, 1, 2], False)] * 2 + [(0, [9, 9, 9], True), (1, [3, 3, 3], False)]
    sightings = [Sighting(n, None, None, 1, Match(1, np.log(x), turned)) for n, x, turned in seen]
    found = view_settings(sightings, ["cup", "rare"])
    assert found == {"any_way_up": 0.25, "tints": {"cup": [0.5, 1, 2]}}
    assert view_settings([], ["cup"]) == {}
