import subprocess
import sys

import cv2
import numpy as np
from click.testing import CliRunner
from repro.capture.filming import BOX, iou, listing, write_ring

from gddne.repro.capture.command import capture_command
from gddne.repro.capture.views import read_views
from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.cutout_names import pose_of, shadow_path, shot_path
from gddne.runtime.images import image_size_wh


def test_the_command_writes_views_cutouts_and_a_sheet(folder, out, tmp_path):
    for elevation in (10, 35):
        write_ring(folder / f"el{elevation}", 6, elevation=elevation)
    flags = [folder, "--out", out, "--cutouts", tmp_path / "cut"]
    result = CliRunner().invoke(capture_command, list(map(str, flags)), catch_exceptions=False)
    assert "6 stills at the azimuths that they state" in result.output
    assert sorted(listing(out.parent)) == ["views.h5", "views.sheet.html", "views.sheet.png"]

    views = read_views(out)
    assert (views.name, views.rgba.shape) == ("crème box", (12, 128, 128, 4))
    assert views.elevation.tolist() == [10] * 6 + [35] * 6
    # One frame serves all views: a single crop of the true mattes must fit every one.
    true = np.array(
        [draw_rgba(BOX, *pose, 448)[..., 3] for pose in zip(views.azimuth, views.elevation)]
    )
    x, y, width, height = cv2.boundingRect(true.max(0))
    u, v, across, down = cv2.boundingRect(np.uint8(views.rgba[..., 3].max(0) > 127))
    assert max(across, down) > 116
    for matte, view in zip(true, views.rgba):
        fitted = cv2.resize(matte[y : y + height, x : x + width], (across, down))
        assert iou(fitted, view[v : v + down, u : u + across, 3]) > 0.95

    cutouts = sorted((tmp_path / "cut").glob("*[0-9].png"))
    assert [pose_of(path) for path in cutouts] == list(zip(views.azimuth, views.elevation))
    for path in cutouts:
        assert (
            image_size_wh(path)
            == image_size_wh(shadow_path(path))
            == image_size_wh(shot_path(path))
        )


def test_help_is_light_and_only_sam_brings_torch():
    check = (
        "import sys, gddne.repro.capture.command; assert 'numpy' not in sys.modules;"
        "import gddne.repro.capture.stage; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
