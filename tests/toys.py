"""Small nets, captures and pictures, made by code."""

import json
import re
import shutil
from functools import cache

import av
import cv2
import numpy as np
from click.testing import CliRunner

from gddne.prototxt.solver import packaged
from gddne.repro.capture.full_size import FullSizeView
from gddne.repro.capture.views import Views
from gddne.repro.demo.products import cereal_box
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.files import write_file
from gddne.runtime.images import image_size_wh, premultiply, resized, unpremultiply, write_image
from gddne.runtime.photos.find import find_photos

product = cache(cereal_box)


def toy_recipe(folder, recipe, pixels=32, fc=64):
    """A packaged recipe with narrow layers and, at 32 pixels, one stage. Returns its solver."""
    text = packaged(recipe).read_text()
    if pixels == 32:
        text = re.sub(
            r'layer \{\s+name: "deconv1".*(?=layer \{\s+name: "deconv3")', "", text, flags=re.S
        )
        text = text.replace('bottom: "conv2"', 'bottom: "reshape"').replace("128, 128]", "32, 32]")
    text = text.replace("[128,", "[4,").replace("[8,", "[4,").replace("0, 256, 8", "0, 32, 8")
    widths = {"512": fc, "1024": 2 * fc, "16384": 2048, "256": 16, "92": 12, "48": 44}
    text = re.sub(r"num_output: (\d+)", lambda m: f"num_output: {widths.get(m[1], m[1])}", text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{recipe}.prototxt").write_text(text)
    solver = folder / f"{recipe}_solver.prototxt"
    solver.write_text(packaged(f"{recipe}_solver").read_text())
    return solver


@cache
def toy_views(pixels=32, azimuths=24, elevations=(10, 25, 40)):
    poses = [(a * 360 / azimuths, e) for e in elevations for a in range(azimuths)]
    rgba = np.stack([draw_rgba(product(), *pose, pixels) for pose in poses])
    return Views("box", rgba, *np.array(poses, float).T)


def photographed(pictures, poses, pixels=32, rig=None):
    """Views of straight RGBA pictures, with those as their full-size ones."""
    on_black = list(map(premultiply, pictures))
    rgba = np.array([unpremultiply(resized(each, (pixels, pixels))) for each in on_black])
    full_size = tuple(map(FullSizeView.of, on_black))
    return Views("box", rgba, *np.array(poses, float).T, full_size, rig)


def film(folder, channels=(0, 1, 2), elevation=20):
    shutil.rmtree(folder, ignore_errors=True)
    for azimuth in range(0, 360, 30):
        still = draw_rgba(product(), azimuth, elevation, 96)[..., [*channels, 3]]
        write_image(folder / f"el{elevation}" / f"az{azimuth:03}.png", still)


def flat_cutouts(folder, colour, count=3):
    """Rings, and bars in two pieces, in one flat colour."""
    for index in range(count):
        alpha = np.zeros((80, 80), np.uint8)
        if index % 2:
            alpha[10:70, 8:30] = alpha[20:60, 44:72] = 255
        else:
            cv2.circle(alpha, (40, 40), 24, 255, 18)
        rgba = np.dstack([np.full((80, 80, 3), colour, np.uint8), alpha])
        write_image(folder / f"el{15 * index:02}_az000.00.png", rgba)
    return folder


def photos(folder, count, size=(200, 150), first=0):
    for index in range(first, first + count):
        cells = np.random.default_rng(index).integers(0, 256, (6, 8, 3), np.uint8)
        write_image(folder / f"room{index}.jpg", cv2.resize(cells, size))
    return folder


def write_clip(path, pictures, repeats=4):
    """H.264 at 30 frames a second, which holds each picture for `repeats` frames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "16", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        for picture in np.repeat(pictures, repeats, 0):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def write_files(folder, files):
    """Text as it is, and anything else as JSON."""
    for name, content in files.items():
        write_file(
            folder / name, content if isinstance(content, str | bytes) else json.dumps(content)
        )
    return folder


def boxes_in(folder):
    """Each photo's classes and boxes, in whole pixels, or None if it has no label file."""
    return {
        photo.path.name: photo.annotation
        and [
            (photo.name_of(label), *map(round, label.xyxy))
            for label in photo.labels_at(image_size_wh(photo.path))
        ]
        for photo in find_photos(folder)
    }


def run(main, *arguments, fails=False):
    """A command's output. A failure must be a message, never a traceback."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def contents(folder):
    """Every visible file's bytes."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = (path for path in files if not any(part.startswith(".") for part in path.parts))
    return {str(path): (folder / path).read_bytes() for path in visible}
