"""Small captures of the demo's products, with their true mattes and azimuths."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from gddne.repro.demo.products import cereal_box, soup_can
from gddne.repro.demo.studio import photograph, shoot
from gddne.runtime.images import write_image

BOX, CAN = cereal_box(), soup_can()
WHITE, GREEN, BLUE, BLACK = (236, 236, 232), (66, 168, 84), (40, 80, 190), (20, 20, 22)
SIDE = 112


@cache
def still(azimuth, elevation=20, backdrop=GREEN, side=SIDE):
    return photograph(BOX, azimuth, elevation, side, backdrop)


def write_ring(folder, count=8, name="az{azimuth:03.0f}.png", start=0, **shot):
    for index, azimuth in enumerate(np.arange(count) * 360 / count):
        path = folder / name.format(azimuth=azimuth, index=index)
        write_image(path, still(start + azimuth, **shot))
    return folder


def write_matted_ring(folder, count=8, elevation=20, start=0, name="az{azimuth:03.0f}.png"):
    """RGBA stills, which need no keying: for tests of everything else."""
    for index, azimuth in enumerate(np.arange(count) * 360 / count):
        path = folder / name.format(azimuth=azimuth, index=index)
        write_image(path, shoot(BOX, start + azimuth, elevation, 64))
    return folder


def over(rgba, behind):
    alpha = rgba[..., 3:] / 255
    noise = np.random.default_rng(0).normal(0, 1, (*rgba.shape[:2], 3))
    return (rgba[..., :3] * alpha + behind * (1 - alpha) + noise).clip(0, 255).astype(np.uint8)


def whole_matte(cutout, photo):
    matte = np.zeros(photo.shape[:2], np.uint8)
    cutout.box.of(matte)[:] = cutout.rgba[..., 3]
    return matte


def iou(a, b):
    a, b = a > 127, b > 127
    return (a & b).sum() / (a | b).sum()


def turning(per_turn, turns, start=0, idle=5):
    """A clip's true azimuths, standing still at both ends."""
    steps = np.pad(np.arange(round(per_turn * abs(turns))), idle, "edge")
    return start + np.sign(turns) * 360 * steps / per_turn


def film(path, azimuths, elevation=20, product=BOX, zoom=1.0, skip=(), rotation=0):
    """Write H.264 at 30 frames a second, less those in `skip`. Returns the azimuths written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = [number for number in range(len(azimuths)) if number not in skip]
    side = round(96 * zoom)
    before, after = (SIDE - side) // 2, (SIDE - side + 1) // 2
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "16", "preset": "veryfast"})
        stream.codec_context.width = stream.codec_context.height = SIDE
        for number in kept:
            photo = photograph(product, azimuths[number], elevation, side)
            photo = cv2.copyMakeBorder(photo, before, after, before, after, cv2.BORDER_REPLICATE)
            frame = av.VideoFrame.from_ndarray(photo, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    if rotation:  # a phone stores it as the matrix in the track's header
        content = bytearray(path.read_bytes())
        at = content.index(b"tkhd") + 44
        cos, sin = np.cos(np.radians(rotation)), np.sin(np.radians(rotation))
        content[at : at + 20] = (np.rint([cos, -sin, 0, sin, cos]) * 65536).astype(">i4").tobytes()
        path.write_bytes(content)
    return azimuths[kept]


def wrapped(degrees):
    return (np.asarray(degrees) + 180) % 360 - 180
