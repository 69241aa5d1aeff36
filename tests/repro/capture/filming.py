"""Small captures of the demo's products, with their true mattes and azimuths."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
import pytest

from gddne.repro.capture.footage.folders import read_folder
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.products import cereal_box, soup_can
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.turntable import draw_rgba, draw_still
from gddne.runtime.images import read_image, write_image

BOX, CAN = cereal_box(), soup_can()
WHITE, GREEN, BLUE, BLACK = (236, 236, 232), (66, 168, 84), (40, 80, 190), (20, 20, 22)
SIDE = 112
BY_COLOUR = CaptureSettings(matting="colour")
ROOM = cv2.resize(paint_room(3), (240, 180), interpolation=cv2.INTER_AREA)
each_matting = pytest.mark.parametrize("matting", ["auto", "colour"])
NO_TURN = {
    "shuffled": np.random.default_rng(0).permutation(24) * 15,
    "a quarter": np.arange(24) * 4,
    "a half": np.arange(24) * 7.5,
    "one and a half": np.arange(24) * 22.5,
    "two": np.arange(24) * 30,
    "two, the second between the first": np.arange(37) * 720 / 37,
}
FEW_FRAMES = CaptureSettings(matting="colour", ring_frames=24)


@cache
def still(azimuth, elevation=20, backdrop=GREEN, side=SIDE):
    return draw_still(BOX, azimuth, elevation, side, backdrop)


def write_ring(folder, count=8, name="az{azimuth:03.0f}.png", start=0, **shot):
    for index, azimuth in enumerate(np.arange(count) * 360 / count):
        path = folder / name.format(azimuth=azimuth, index=index)
        write_image(path, still(start + azimuth, **shot))
    return folder


def write_matted_ring(folder, count=8, elevation=20, start=0, name="az{azimuth:03.0f}.png"):
    """RGBA stills, which need no keying: for tests of everything else."""
    for index, azimuth in enumerate(np.arange(count) * 360 / count):
        path = folder / name.format(azimuth=azimuth, index=index)
        write_image(path, draw_rgba(BOX, start + azimuth, elevation, 64))
    return folder


def over(rgba, behind):
    alpha = rgba[..., 3:] / 255
    noise = np.random.default_rng(0).normal(0, 1, (*rgba.shape[:2], 3))
    return (rgba[..., :3] * alpha + behind * (1 - alpha) + noise).clip(0, 255).astype(np.uint8)


def mug(body, print_colour):
    """RGBA with a hole in its handle at (100, 152), and a spot of print at (100, 80)."""
    rgba = np.zeros((800, 800, 4), np.uint8)
    cv2.rectangle(rgba, (160, 200), (540, 620), (*body, 255), -1)
    cv2.ellipse(rgba, (560, 400), (115, 120), 0, -100, 100, (*body, 255), 44)
    cv2.circle(rgba, (320, 400), 26, (*print_colour, 255), -1)
    return cv2.cvtColor(cv2.resize(rgba, (200, 200), interpolation=3), cv2.COLOR_mRGBA2RGBA)


def wheel():
    """RGBA with a gap between two spokes at (78, 152)."""
    rgba = np.zeros((800, 800, 4), np.uint8)
    for angle in np.radians(np.arange(0, 360, 45)):
        tip = np.int32(400 + 300 * np.array([np.cos(angle), np.sin(angle)]))
        cv2.line(rgba, (400, 400), tip, (190, 40, 30, 255), 14)
    cv2.circle(rgba, (400, 400), 300, (30, 30, 30, 255), 30)
    return cv2.cvtColor(cv2.resize(rgba, (200, 200), interpolation=3), cv2.COLOR_mRGBA2RGBA)


def wide_views(product=BOX, count=4):
    """RGBA of one turn, 240x180, with room for a set around the product."""
    azimuths = 10 + np.arange(count) * 360 / count
    return [np.pad(draw_rgba(product, a, 28, 128), ((24, 28), (56, 56), (0, 0))) for a in azimuths]


def paper_with_disc(colour):
    """A set for `wide_views`, with the turntable's cable."""
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    cv2.polylines(behind, [np.int32([(190, 130), (215, 150), (239, 142)])], False, BLACK, 3)
    return cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, colour, -1, cv2.LINE_AA)


def mattes_of(place, photos, ring="el28", **settings):
    """Capture the photos as a turn, or as loose ones if `ring` is empty."""
    for index, photo in enumerate(photos):
        write_image(place / "object" / ring / f"{index}.png", photo)
    chosen = CaptureSettings(**settings)
    captured = capture(place / "object", place / "views.h5", chosen, mattes=place / "mattes")
    paths = (place / "mattes" / ring / f"{index}.png" for index in range(len(photos)))
    return [read_image(path)[..., 0] for path in paths], captured


def least_iou(mattes, views):
    return min(iou(matte, view[..., 3]) for matte, view in zip(mattes, views, strict=True))


def iou(a, b):
    a, b = a > 127, b > 127
    return (a & b).sum() / (a | b).sum()


def turning(per_turn, turns, start=0, idle=5):
    """A clip's true azimuths, standing still at both ends."""
    steps = np.pad(np.arange(round(per_turn * abs(turns))), idle, "edge")
    return start + np.sign(turns) * 360 * steps / per_turn


def film(path, azimuths, elevation=20, product=BOX, zoom=1.0, skip=(), blurred=()):
    """Write H.264 at 30 frames a second, less those in `skip`. Returns the azimuths written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = [number for number in range(len(azimuths)) if number not in skip]
    side = round(96 * zoom)
    before, after = (SIDE - side) // 2, (SIDE - side + 1) // 2
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "16", "preset": "veryfast"})
        stream.codec_context.width = stream.codec_context.height = SIDE
        for number in kept:
            photo = draw_still(product, azimuths[number], elevation, side)
            photo = cv2.copyMakeBorder(photo, before, after, before, after, cv2.BORDER_REPLICATE)
            photo = cv2.blur(photo, (5, 1)) if number in blurred else photo
            frame = av.VideoFrame.from_ndarray(photo, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return azimuths[kept]


def wrapped(degrees):
    return (np.asarray(degrees) + 180) % 360 - 180


def side_by_side():
    """A photo of two products, and the RGBA of the one on the right."""
    left, right = (
        np.pad(draw_rgba(product, 30, 20, 128), ((26, 26), (at, 172 - at), (0, 0)))
        for product, at in ((BOX, 12), (CAN, 160))
    )
    return over(left, over(right, np.array(WHITE))), right


def rings_in(folder, names, /, **settings):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return read_folder(folder, CaptureSettings(**settings)).rings


def pack_shot(place, photo, matting):
    """The photo's matte, and its cut-out's file."""
    [matte], captured = mattes_of(place, [photo], "", matting=matting)
    return matte, min(captured.cutouts.glob("unposed*.png"))


def write_stills(folder, azimuths, product=BOX):
    for index, azimuth in enumerate(azimuths):
        write_image(folder / f"{index}.png", draw_rgba(product, azimuth, 20, 96))


def listing(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if not p.name.startswith(".")}


def misses(captured, truth):
    """How far each view's azimuth is from the one filmed, beyond the first view's offset."""
    true = [truth[name[:4]][int(name[-9:-4])] for name in captured.frames]
    miss = read_views(captured.views).azimuth - true
    return abs(wrapped(miss - miss[0]))
