"""A view as a field: colour carried on past the outline, and a signed distance for the matte.

Blending two fields moves the outline. Blending two images would show both outlines at once.
A field is float32 (H, W, 4). Its last channel is the matte wherever that is between 0 and 1, and
goes on rising inwards and falling outwards by one for each pixel.
"""

import cv2
import numpy as np

REACH = 3.0  # pixels of distance kept on each side of the outline, in a view of 128
BLURS = ((1.0, 5e-2), (2.5, 3e-3), (8.0, 1e-4))  # (sigma, weight): nearer colour counts for more


def to_field(straight: np.ndarray) -> np.ndarray:
    rgba = straight.astype(np.float32) / 255
    alpha, reach = rgba[..., 3].copy(), REACH * len(rgba) / 128
    inside, outside = (
        np.maximum(cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5) - 0.7, 0)
        for side in (alpha > 0.98, alpha < 0.02)
    )
    rgba[..., :3] *= alpha[..., None]
    blurred = rgba + sum(weight * cv2.GaussianBlur(rgba, (0, 0), sigma) for sigma, weight in BLURS)
    field = blurred / (blurred[..., 3:] + 1e-7)
    field[..., 3] = np.clip(alpha + inside - outside, -reach, reach + 1)
    return field


def on_black(field: np.ndarray) -> np.ndarray:
    """The premultiplied RGBA, in 0..1, that a field stands for."""
    rgba = np.clip(field, 0, 1)
    return cv2.multiply(rgba, cv2.merge([rgba[..., 3]] * 3 + [np.ones_like(rgba[..., 3])]))
