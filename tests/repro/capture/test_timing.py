from dataclasses import replace

import numpy as np
import pytest
from repro.capture.filming import BOX, CAN, film, still, turning, wrapped

from gddne.repro.capture.footage import video
from gddne.repro.capture.footage.timing import find_turn
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.repro.demo.studio import Product
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, write_image

FEW = CaptureSettings(matting="colour", ring_frames=24)
# The back is printed as the front, and the left as the right.
TWO_FACED = Product(
    "two-faced",
    (
        *(replace(BOX.faces[i], print_rgb=BOX.faces[i % 2].print_rgb) for i in range(4)),
        replace(BOX.faces[4], print_rgb=np.full((8, 8, 3), 200, np.uint8)),
    ),
)


def slow_motion(since, until, end=450):
    """Azimuths of a clip that is played four times slower between two of them."""
    parts = (0, since, 8), (since, until, 2), (until, end, 8)
    return np.concatenate([np.arange(*part, dtype=float) for part in parts])


def misses(captured, truth):
    """How far each view's azimuth is from the one filmed, beyond the first view's offset."""
    true = [truth[name[:4]][int(name[-9:-4])] for name in captured.frames]
    miss = read_views(captured.views).azimuth - true
    return abs(wrapped(miss - miss[0]))


def test_clips_come_into_one_phase_direction_and_scale(tmp_path):
    uneven = {*range(20, 34, 2), 41}
    truth = {
        "el10": film(tmp_path / "box/el10.mp4", turning(50.6, 1.2, 20), 10, skip=uneven),
        "el30": film(tmp_path / "box/el30.MOV", turning(41.3, -2.2, 250), 30, zoom=0.75),
    }
    captured = capture(tmp_path / "box", tmp_path / "views.h5", FEW, tmp_path / "cutouts")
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


def test_a_hand_and_the_motors_run_up_do_not_upset_the_timing(tmp_path):
    speed = np.concatenate([np.zeros(14), np.linspace(0, 1, 8), np.ones(90), np.zeros(14)])
    azimuths = np.cumsum(speed) * 360 / 60.5
    thumbnails = [still(azimuth, side=64).copy() for azimuth in azimuths]
    for number in (*range(4, 24), *range(104, 126)):
        thumbnails[number][44:60, 30 + 5 * (number % 4) :] = (224, 172, 140)
    clip = video.VideoScan(np.arange(len(speed)) / 30, dict(enumerate(thumbnails)), {})
    numbers, found = find_turn(tmp_path, clip, None, None).pick(clip.seconds, 360)
    miss = wrapped(found - azimuths[numbers])
    assert np.ptp(miss) < 1
    assert abs(miss).max() < 360 / 60.5  # azimuth 0 is where the table stood, to a frame


def test_a_round_can_is_timed_by_its_label(tmp_path):
    film(tmp_path / "a.mp4", turning(30.4, 1.15), product=CAN)
    turn = find_turn(tmp_path, video.scan_video(tmp_path / "a.mp4"), None, None)
    assert turn.period * 30 == pytest.approx(30.4, rel=1 / 360)


@pytest.mark.parametrize(
    ("azimuths", "message"),
    [
        (turning(50, 0.85), "less than a full turn"),
        (np.zeros(20), "too symmetric to time"),
        (np.insert(turning(40, 1.3), 25, np.full(8, 180)), "stands still|changes its speed"),
        (np.concatenate([turning(90, 0.7, idle=0), turning(90, -0.7, 252, idle=0)]), "turns back"),
        (slow_motion(20, 330), "changes its speed"),
    ],
)
def test_a_clip_without_a_steady_turn_is_refused(tmp_path, azimuths, message):
    film(tmp_path / "el20.mp4", azimuths)
    with pytest.raises(GddneError, match=message) as refusal:
        capture(tmp_path, tmp_path / "views.h5")
    assert "--turn-seconds" in refusal.value.remedy


@pytest.mark.parametrize(
    "azimuths",
    [
        slow_motion(120, 560, 700),
        np.concatenate([turning(90, 1.25, idle=0), turning(90, -0.6, 450, idle=0)]),
    ],
    ids=["slow motion", "turns back"],
)
def test_a_steady_turn_within_an_unsteady_clip_gives_right_angles(tmp_path, azimuths):
    truth = {"el20": film(tmp_path / "box/el20.mp4", azimuths)}
    assert misses(capture(tmp_path / "box", tmp_path / "views.h5", FEW), truth).max() < 1.5


def test_a_clip_that_is_not_called_a_turn_and_is_none_gives_sharp_varied_cutouts(tmp_path):
    azimuths = film(
        tmp_path / "box/IMG_1.mov", turning(100, 0.5, idle=30), blurred=range(1, 200, 2)
    )
    captured = capture(tmp_path / "box", tmp_path / "out/views.h5", FEW)
    numbers = [int(path.name.split(".")[0][-5:]) for path in captured.cutouts.glob("*.shot.jpg")]
    assert captured.views is None
    assert len(numbers) >= 10
    assert np.ptp(azimuths[numbers]) > 160
    assert len(set(azimuths[numbers])) == len(numbers)
    assert not [number for number in numbers if number % 2]


def test_a_symmetric_object_is_refused_until_flags_settle_it(tmp_path):
    truth = {
        f"el{height}": film(
            tmp_path / f"box/el{height}.mp4", turning(48, 1.2, start), height, TWO_FACED
        )
        for height, start in ((10, 0), (25, 200))
    }
    folder, out = tmp_path / "box", tmp_path / "views.h5"
    few = replace(FEW, ring_frames=20)
    with pytest.raises(GddneError, match=r"too symmetric to time.*--turn-seconds"):
        capture(folder, out, few)
    with pytest.raises(GddneError, match=r"too symmetric to align.*--phases"):
        capture(folder, out, replace(few, turn_seconds=(1.6,)))
    told = replace(few, turn_seconds=(1.6,), phases=(0, 200), directions=("right",))
    assert misses(capture(folder, out, told), truth).max() < 1


def test_a_frames_matte_can_be_corrected(tmp_path):
    film(tmp_path / "box/clip.mp4", turning(30, 1.3))
    run = tmp_path / "box", tmp_path / "views.h5", replace(FEW, ring_frames=18)
    frame = tmp_path / "mattes" / capture(*run, mattes=tmp_path / "mattes").frames[2]
    matte = read_image(frame.with_suffix(".png"))
    assert matte.shape == read_image(frame).shape
    matte[50:62, 50:62] = 0
    write_image(frame.with_suffix(".png"), matte)
    views = read_views(capture(*run, mattes=tmp_path / "mattes").views)
    assert views.rgba[:, 64, 64, 3].tolist() == [255, 255, 0, *[255] * 15]
