"""One view as a model draws it, at any size, with its depth and its normals."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gddne.runtime.images import HALF_LEVEL, resized
from gddne.runtime.model.outputs import Outputs, to_rgba
from gddne.runtime.model.reprojection import slopes
from gddne.runtime.model.texture import Texture

DEPTH_SPAN = 3.0  # what the net's 0 to 1 stands for, where a view spans 2
RIPPLE_DEPTH, RIPPLE_SIGMA = 0.05, 1.5  # what is smoothed out of it, and over how many pixels
NORMAL_SIGMA, RIM_WEIGHT = 1.0, 1e-3
GRAIN = 7, 40, 3  # the size and sigmas of a bilateral filter, which leaves the normals' creases


class View(NamedTuple):
    on_black: np.ndarray  # uint8 premultiplied RGBA
    depth: np.ndarray | None = None  # float32, a camera's, at the net's size
    scale: float = 1.0  # its camera's
    extent: float = 1.0  # the share of its side that the object's largest view would span

    def normals(self) -> np.ndarray | None:
        """At the net's size, with -1 to 1 as bytes: x points right, y down, and z at the camera."""
        if self.depth is None:
            return None
        # Past the outline the depth rises again, so slopes that reach across it do not count.
        matte = cv2.resize(cv2.extractChannel(self.on_black, 3), self.depth.shape)
        weight = np.float32(cv2.erode(matte, None) > HALF_LEVEL) + RIM_WEIGHT
        vectors = cv2.merge([slopes(self.depth, self.scale), np.ones_like(self.depth)])
        vectors = cv2.GaussianBlur(vectors * weight[..., None], (0, 0), NORMAL_SIGMA)
        vectors /= np.sqrt(cv2.transform(vectors * vectors, np.ones((3, 3))))
        return cv2.bilateralFilter(cv2.convertScaleAbs(vectors, alpha=127.5, beta=127.5), *GRAIN)


def encoded_depth(depth: np.ndarray) -> np.ndarray:
    """A camera's depth as the net draws it."""
    return (depth / DEPTH_SPAN + 0.5).clip(0, 1)


def views_of(
    outputs: Outputs, poses: np.ndarray, texture: Texture | None, side: int | None
) -> Iterator[View]:
    """The net's own images or, at a stated `side`, their depth coloured by the texture."""
    for index, (small, pose) in enumerate(zip(to_rgba(outputs), poses)):
        if texture is None or outputs.depth is None:
            yield View(resized(small, (side, side)) if side else small)
            continue
        depth = (outputs.depth[index, 0] - 0.5) * DEPTH_SPAN
        depth = cv2.bilateralFilter(depth, 5, RIPPLE_DEPTH, RIPPLE_SIGMA)
        view = texture.draw(pose, small, depth, max(side, len(small))) if side else small
        view = resized(view, (side, side)) if side and side < len(view) else view
        scale = texture.camera(pose).scale
        yield View(view, depth, scale, texture.extent * scale)
