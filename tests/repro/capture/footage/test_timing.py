import numpy as np
import pytest
from repro.capture.filming import CAN, FEW_FRAMES, film, misses, still, turning, wrapped

from gddne.repro.capture.footage import video
from gddne.repro.capture.footage.timing import find_turn
from gddne.repro.capture.stage import capture
from gddne.runtime.errors import GddneError


def slow_motion(since, until, end=450):
    """Azimuths of a clip that is played four times slower between two of them."""
    parts = (0, since, 8), (since, until, 2), (until, end, 8)
    return np.concatenate([np.arange(*part, dtype=float) for part in parts])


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
    assert misses(capture(tmp_path / "box", tmp_path / "views.h5", FEW_FRAMES), truth).max() < 1.5
