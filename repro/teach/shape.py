"""The teacher that draws the object's shape, coloured from the nearest photos that show it."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from gddne.repro.capture.imaging import blurred, fill_in
from gddne.repro.shape.fitting import Shape, spread_views
from gddne.repro.shape.volume import Cast
from gddne.repro.teach.field import to_field
from gddne.runtime.images import decode_image, resized
from gddne.runtime.model.cameras import matrices
from gddne.runtime.model.reprojection import Reprojector, sample
from gddne.runtime.model.texture import Texture
from gddne.runtime.model.view import encoded_depth
from gddne.runtime.parallel import threaded

PHOTOS, MOST_CARRIED = 6, 96  # that are blended into one view, and that a model carries
EDGE_SIGMA = 0.55  # pixels: how soft a real view's edges are, and its detail at twice the size
AGREEMENT_SIGMA = 0.04  # of a view's side, over which the photos' agreement is summed
DEPTH_FILL_SIGMA = 1.5


def _mean_and_variance(colours: list[np.ndarray], weights: list[np.ndarray]) -> list[np.ndarray]:
    total = sum(weights)
    shares = [weight / total for weight in weights]
    mean, squares = np.zeros_like(colours[0]), np.zeros_like(colours[0])
    for colour, share in zip(colours, shares):
        weighted = colour * cv2.cvtColor(share, cv2.COLOR_GRAY2RGB)
        cv2.accumulate(weighted, mean)
        cv2.accumulateProduct(weighted, colour, squares)
    spread = cv2.transform(squares - mean * mean, np.ones((1, 3)))
    return [mean, spread / (1.02 - sum(share * share for share in shares))]


class ShapeTeacher:
    """Its fields have a fifth channel, the depth."""

    def __init__(self, shape: Shape, reprojector: Reprojector) -> None:
        self.shape, self.reprojector, self.side = shape, reprojector, shape.views.rgba.shape[1]

        def photo(index: int) -> np.ndarray:
            colour = decode_image(shape.views.full_size[index].colour)
            return blurred(resized(colour, (2 * self.side,) * 2), EDGE_SIGMA)

        self.photos = list(threaded(photo, range(len(shape.views))))

    def fields_at(self, poses: np.ndarray) -> Iterator[np.ndarray]:
        for camera, cast in self._casts(poses):
            matte = blurred(cast.matte, EDGE_SIGMA)
            straight = cv2.convertScaleAbs(cv2.merge([self._colour(camera, cast), matte * 255]))
            yield cv2.merge([to_field(straight), self._depth(cast)])

    def depths_at(self, poses: np.ndarray) -> Iterator[np.ndarray]:
        return (self._depth(cast) for _, cast in self._casts(poses))

    def texture(self) -> Texture:
        """What a model needs to colour its depth."""
        views, chosen = self.shape.views, spread_views(self.shape.views, MOST_CARRIED)
        photos = [views.full_size[index].colour for index in chosen]
        depths = np.array([self.reprojector.depths[index] for index in chosen])
        return Texture(self.shape.rig, views.poses[chosen], photos, depths)

    def _casts(self, poses: np.ndarray) -> Iterator[tuple[np.ndarray, Cast]]:
        cameras = self.shape.rig.cameras(poses)
        return zip(cameras, self.shape.volume.cast(matrices(cameras), self.side))

    def _depth(self, cast: Cast) -> np.ndarray:
        """Carried on past the outline, as a field's colour is."""
        inside = cast.gap < 0
        return encoded_depth(
            np.where(inside, cast.depth, fill_in(cast.depth, inside, DEPTH_FILL_SIGMA))
        )

    def _colour(self, camera: np.ndarray, cast: Cast) -> np.ndarray:
        """Print moves with the surface, but a reflection stays where it is in the picture.

        So the photos are blended both ways, and where they agree better counts for more.
        """
        sources = list(islice(self.reprojector.sources(camera, cast.depth), PHOTOS))
        nearness = [1 / (source.radians + 1e-3) ** 2 for source in sources]
        moved, moved_variance = _mean_and_variance(
            [np.float32(sample(self.photos[s.photo], 2 * s.at + 0.5)) for s in sources],
            [source.trust * near for source, near in zip(sources, nearness)],
        )
        views = [np.float32(self.shape.views.rgba[source.photo]) for source in sources]
        still, still_variance = _mean_and_variance(
            [cv2.cvtColor(view, cv2.COLOR_RGBA2RGB) for view in views],
            [(view[..., 3] + 0.1) * near for view, near in zip(views, nearness)],
        )
        first, second = (
            np.square(blurred(each * cast.matte, AGREEMENT_SIGMA * self.side) + 1)
            for each in (moved_variance, still_variance)
        )
        shown = np.min([view[..., 3] for view in views[:2]], 0) / 255
        return cv2.blendLinear(moved, still, second, first * shown)
