"""How sharp a picture is, whatever its contrast."""

import cv2
import numpy as np

from gddne.repro.capture.boxes import reduced


def sharpness(photo: np.ndarray, side: int = 256) -> float:
    """How much a little more blur would flatten the steepest edges, along the blurrier axis."""
    grey = reduced(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), side).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (0, 0), 1.5)

    def steepest(image: np.ndarray, dx: int) -> float:
        return float(np.mean(np.square(cv2.Sobel(image, -1, dx, 1 - dx)) ** 2) ** 0.25) + 1e-3

    return min(steepest(grey, dx) / steepest(soft, dx) - 1 for dx in (0, 1))
