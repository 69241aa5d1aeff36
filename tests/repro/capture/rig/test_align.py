from dataclasses import replace

import numpy as np
import pytest
from repro.capture.filming import BOX, FEW_FRAMES, film, misses, turning, wrapped, write_matted_ring

from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.turntable import Product
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image

# The back is printed as the front, and the left as the right.
TWO_FACED = Product(
    "two-faced",
    (
        *(replace(BOX.faces[i], print_rgb=BOX.faces[i % 2].print_rgb) for i in range(4)),
        replace(BOX.faces[4], print_rgb=np.full((8, 8, 3), 200, np.uint8)),
    ),
)


def test_clips_come_into_one_phase_direction_and_scale(tmp_path):
    uneven = {*range(20, 34, 2), 41}
    truth = {
        "el10": film(tmp_path / "box/el10.mp4", turning(50.6, 1.2, 20), 10, skip=uneven),
        "el30": film(tmp_path / "box/el30.MOV", turning(41.3, -2.2, 250), 30, zoom=0.75),
    }
    captured = capture(tmp_path / "box", tmp_path / "views.h5", FEW_FRAMES, tmp_path / "cutouts")
    views, miss = read_views(captured.views), misses(captured, truth)
    assert miss[views.elevation == 10].max() < 1
    assert miss.max() < 3
    for rings in (
        [views.rgba[views.elevation == height] for height in (10, 30)],
        [
            [read_image(path, alpha=True) for path in captured.cutouts.glob(f"el{h}*[0-9].png")]
            for h in (10, 30)
        ],
    ):
        low, high = (np.mean([(v[..., 3] > 127).any(0).sum() for v in ring]) for ring in rings)
        assert low == pytest.approx(high, rel=0.04)


def test_a_symmetric_object_is_refused_until_flags_settle_it(tmp_path):
    truth = {
        f"el{height}": film(
            tmp_path / f"box/el{height}.mp4", turning(48, 1.2, start), height, TWO_FACED
        )
        for height, start in ((10, 0), (25, 200))
    }
    folder, out = tmp_path / "box", tmp_path / "views.h5"
    few = replace(FEW_FRAMES, ring_frames=20)
    with pytest.raises(GddneError, match=r"too symmetric to time.*--turn-seconds"):
        capture(folder, out, few)
    with pytest.raises(GddneError, match=r"too symmetric to align.*--phases"):
        capture(folder, out, replace(few, turn_seconds=(1.6,)))
    told = replace(few, turn_seconds=(1.6,), phases=(0, 200), directions=("right",))
    assert misses(capture(folder, out, told), truth).max() < 1


@pytest.mark.parametrize("start", [0, 105])
def test_rings_of_unnamed_stills_come_into_one_phase(folder, out, start):
    write_matted_ring(folder / "el10", 24, 10, name="{index}.png")
    write_matted_ring(folder / "el30", 24, 30, start, name="{index}.png")
    azimuth = read_views(capture(folder, out).views).azimuth
    assert abs(wrapped(azimuth[24:] - azimuth[:24] - start)).max() <= (3 if start else 0)
