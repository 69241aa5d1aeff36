import cv2
import numpy as np
import pytest

from gddne.repro.camera.style import edge_blur, sensor_noise

SQUARES = np.float32((np.indices((480, 640)) // 40).sum(0) % 2 * 150 + 50)


@pytest.mark.parametrize("sigma", [2, 8])
def test_noise_is_measured_apart_from_edges(sigma):
    noise = np.random.default_rng(0).normal(0, sigma, SQUARES.shape).astype(np.float32)
    assert sensor_noise(SQUARES + noise) == pytest.approx(sigma, rel=0.15)


@pytest.mark.parametrize("sigma", [1.5, 3])
def test_blur_is_measured_on_edges(sigma):
    found, sharp = edge_blur(cv2.GaussianBlur(SQUARES, (0, 0), sigma)), edge_blur(SQUARES)
    assert (found**2 - sharp**2) ** 0.5 == pytest.approx(sigma, rel=0.25)
