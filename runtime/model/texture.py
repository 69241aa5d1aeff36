"""Views at the photos' resolution: the net's depth, coloured from photos that the model carries.

Each pixel's detail comes from one photo, so print is never doubled. Its broad colour comes from the
net, which hides the seams between photos.
"""

import io
import zipfile
from base64 import b64decode
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gddne.runtime.errors import GddneError
from gddne.runtime.images import bounds_above, decode_image, premultiply, resized, unpremultiply
from gddne.runtime.model.cameras import SCALE, Camera, Rig
from gddne.runtime.model.reprojection import OFF_THE_OBJECT, SEEN_GAP, Reprojector, Source, sample

PHOTOS_TRIED = 4
NEAR_RADIANS = 0.2  # added to each photo's angle, so that the nearest does not win where it is poor
NEAREST_BONUS = 1.3  # fewer seams are worth a slightly worse photo
LEAST_TRUST = 0.1  # under which a pixel keeps the net's colour
LEAST_SHARE = 0.01  # of the object, for a photo to be used
TRUST_SIGMA, BROAD_WINDOW = 1.0, (11, 11)  # in the net's pixels
EDGE_RATIO = 1.2  # the width of the net's soft edge over a photo's, each in its own pixels


class Texture:
    """A model's photos. Threads may share one."""

    def __init__(
        self, rig: Rig, poses: np.ndarray, photos: Sequence[bytes], depths: np.ndarray
    ) -> None:
        """`rig` spans all the heights that the model draws, and `depths` have the net's size."""
        self.rig, self.poses, self.photos, self.depths = rig, poses, photos, depths
        cameras = rig.cameras(poses)
        spans = [max(cv2.boundingRect(np.uint8(each > OFF_THE_OBJECT))[2:]) for each in depths]
        # The most that the object spans in a view's side, under a camera of scale 1.
        self.extent = np.max((np.array(spans) - 2 * SEEN_GAP) / cameras[:, SCALE]) / depths.shape[1]
        self._reprojector = Reprojector(cameras, list(depths))
        self._photo = lru_cache(len(photos))(self._decoded)

    def saved(self) -> bytes:
        arrays = {f"photo{n}": np.frombuffer(jpeg, np.uint8) for n, jpeg in enumerate(self.photos)}
        arrays |= {"cameras": self.rig.table(), "poses": self.poses}
        arrays |= {"depths": self.depths.astype(np.float16)}
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def restore(cls, saved: bytes | str, path: Path) -> Texture:
        """Text is in base64."""
        try:
            with np.load(io.BytesIO(b64decode(saved) if isinstance(saved, str) else saved)) as file:
                poses, depths = file["poses"], file["depths"].astype(np.float32)
                photos = [file[f"photo{number}"].tobytes() for number in range(len(poses))]
                return cls(Rig.from_table(file["cameras"]), poses, photos, depths)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            cause = f"its photos are missing or damaged ({error!r})"
            raise GddneError(path, cause, "Train and export it again.") from None

    def camera(self, pose: np.ndarray) -> Camera:
        return Camera(*self.rig.cameras(pose[None])[0])

    def _decoded(self, index: int, side: int) -> tuple[np.ndarray, np.ndarray]:
        """No finer than the views, or sampling it would skip pixels; and at the net's size."""
        photo = decode_image(self.photos[index])
        photo = resized(photo, (side,) * 2) if len(photo) > side else photo
        return photo, resized(photo, self.depths.shape[1:])

    def draw(
        self, pose: np.ndarray, on_black: np.ndarray, depth: np.ndarray, side: int
    ) -> np.ndarray:
        """From the net's premultiplied RGBA and decoded depth, the same view at `side` pixels."""
        straight, zoom = unpremultiply(on_black), side / len(depth)
        colour, matte = cv2.cvtColor(straight, cv2.COLOR_RGBA2RGB), cv2.extractChannel(straight, 3)
        view = np.zeros((side, side, 4), np.uint8)
        x, y, width, height = (round(zoom * each) for each in bounds_above(matte, 0))
        box = np.s_[y : y + height, x : x + width]
        if not view[box].size:
            return view

        def enlarged(plane: np.ndarray, quality: int = cv2.INTER_LINEAR) -> np.ndarray:
            return cv2.resize(plane, (side, side), interpolation=quality)[box]

        camera = np.array(self.camera(pose))
        sources = list(islice(self._reprojector.sources(camera, depth), PHOTOS_TRIED))
        sharp, broad = enlarged(colour), np.zeros(colour.shape, np.int16)
        for source, chosen in _regions(sources, matte > 0):
            photo, small = self._photo(source.photo, side)
            factor = len(photo) / len(depth)
            at = enlarged(source.at * factor + (factor - 1) / 2)
            cv2.copyTo(sample(photo, at, cv2.INTER_CUBIC), enlarged(chosen), sharp)
            lacking = _broad_difference(colour, sample(small, source.at), source.trust * matte)
            cv2.copyTo(lacking, chosen, broad)
        steeper = max(1, zoom * EDGE_RATIO)
        alpha = enlarged(matte, cv2.INTER_CUBIC)
        alpha = cv2.addWeighted(alpha, steeper, alpha, 0, 127.5 * (1 - steeper))
        sharp = cv2.add(sharp, enlarged(broad), dtype=cv2.CV_8U)
        view[box] = premultiply(cv2.merge([sharp, alpha]))
        return view


def _broad_difference(first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> np.ndarray:
    weights = cv2.cvtColor(weight, cv2.COLOR_GRAY2RGB)
    total = cv2.blur(cv2.subtract(first, second, dtype=cv2.CV_32F) * weights, BROAD_WINDOW)
    count = cv2.cvtColor(cv2.blur(weight, BROAD_WINDOW) + 1, cv2.COLOR_GRAY2RGB)
    return cv2.divide(total, count, dtype=cv2.CV_16S)


def _regions(sources: list[Source], inside: np.ndarray) -> list[tuple[Source, np.ndarray]]:
    """The photos that are used, each with a mask of the pixels that it shows best."""
    trusts = np.array([cv2.GaussianBlur(each.trust, (0, 0), TRUST_SIGMA) for each in sources])
    weights = np.float32([1 / (each.radians + NEAR_RADIANS) for each in sources])
    weights[0] *= NEAREST_BONUS
    scores = trusts * (trusts > LEAST_TRUST) * weights[:, None, None]
    shares = np.bincount(scores[:, inside].argmax(0), minlength=len(sources)) / inside.sum()
    used = np.flatnonzero(shares >= LEAST_SHARE)
    best = scores[used].max(0)
    return [(sources[n], ((scores[n] == best) & (best > 0)).view(np.uint8)) for n in used]
