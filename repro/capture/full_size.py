"""A view at the resolution of its photo, compressed, since a capture has hundreds."""

from typing import NamedTuple

import cv2
import numpy as np

from gddne.repro.capture.imaging import fill_in
from gddne.runtime.images import (
    HALF_LEVEL,
    decode_image,
    encode_image,
    premultiply,
    reduced,
    resized,
    unpremultiply,
)

JPEG_QUALITY = 95
FILL_SIDE, FILL_SIGMA = 128, 1.0  # at which colour is carried past the outline


class FullSizeView(NamedTuple):
    colour: bytes  # JPEG. It goes on past the outline, so sampling there finds no backdrop.
    matte: bytes  # PNG

    @classmethod
    def of(cls, on_black: np.ndarray) -> FullSizeView:
        small = unpremultiply(reduced(on_black, FILL_SIDE)).astype(np.float32)
        filled = fill_in(small[..., :3], small[..., 3] / 255, FILL_SIGMA)
        colour = resized(cv2.convertScaleAbs(filled), on_black.shape[1::-1])
        alpha = cv2.extractChannel(on_black, 3)
        own = cv2.cvtColor(unpremultiply(on_black), cv2.COLOR_RGBA2RGB)
        cv2.copyTo(own, (alpha > HALF_LEVEL).view(np.uint8), colour)
        jpeg = encode_image(colour, ".jpg", JPEG_QUALITY, full_chroma=True)
        return cls(jpeg, encode_image(alpha, ".png"))

    def straight(self) -> np.ndarray:
        return cv2.merge([decode_image(self.colour), decode_image(self.matte)])

    def on_black(self) -> np.ndarray:
        return premultiply(self.straight())
