"""The paper's three measures, each of one generated image against one real one, and sharpness.

Images are float (H, W, 3) in 0..1, with the object on black.
"""

import cv2
import numpy as np

from gddne.runtime.transform import LUMA


def histogram_similarity(generated: np.ndarray, real: np.ndarray) -> float:
    """Formula 7, with n the 256 grey levels. A level that both images lack counts as equal."""
    first, second = (
        np.bincount((image @ LUMA * 255).round().astype(int).ravel(), minlength=256)
        for image in (generated, real)
    )
    return float(np.mean(1 - np.abs(first - second) / np.maximum(np.maximum(first, second), 1)))


def rmse(generated: np.ndarray, real: np.ndarray) -> float:
    """Formula 8."""
    return float(np.sqrt(np.square(generated - real).sum() / max(real.size, 1)))


def correlation(generated: np.ndarray, real: np.ndarray) -> float:
    """Formula 9. A constant image correlates with nothing."""
    first, second = generated - generated.mean(), real - real.mean()
    norms = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return float((first * second).sum() / norms) if norms else 0.0


def detail(view: np.ndarray) -> float:
    """The mean size of the Laplacian of an RGBA view's grey levels, clear of its outline."""
    inside = cv2.erode((view[..., 3] > 0.99).view(np.uint8), None, iterations=2)
    return cv2.mean(np.abs(cv2.Laplacian(cv2.cvtColor(view, cv2.COLOR_RGBA2GRAY), -1)), inside)[0]
