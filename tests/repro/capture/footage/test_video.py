"""A clip's pictures are those that a player shows."""

from fractions import Fraction

import av
import numpy as np
import pytest
from repro.capture.filming import film, still

from gddne.repro.capture.footage import video
from gddne.repro.capture.stage import capture
from gddne.runtime.errors import GddneError

COLOURS = np.array([(175, 45, 65), (235, 235, 235), (128, 128, 128), (60, 150, 70), (40, 70, 190)])
SRGB_TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
SRGB_TO_P3 = [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]


def first_picture(path, frames, prepare=None, options=None):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "5", **(options or {})})
        codec = stream.codec_context
        codec.width, codec.height = frames[0].width, frames[0].height
        if prepare:
            prepare(stream)
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    (frame,) = video.frames(path, [len(frames) // 2])
    return frame.picture().astype(int)


def as_frame(rgb):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb, np.uint8), "rgb24")


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_the_display_matrix_turns_and_mirrors(tmp_path, quarters, mirrored):
    photo = still(30)[:96]
    stored = first_picture(tmp_path / "plain.mp4", [as_frame(photo)])
    shown = first_picture(
        tmp_path / "turned.mp4",
        [as_frame(photo)],
        lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    turned = np.rot90(stored, quarters)
    assert np.array_equal(shown, turned[:, ::-1] if mirrored else turned)


@pytest.mark.parametrize(("aspect", "shape"), [((3, 2), (112, 168)), ((1, 2), (224, 112))])
def test_pixels_become_square(tmp_path, aspect, shape):
    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(*aspect)

    assert first_picture(tmp_path / "a.mp4", [as_frame(still(0))], squeeze).shape[:2] == shape


def test_interlaced_fields_are_not_combed(tmp_path):
    woven = [still(azimuth).copy() for azimuth in range(0, 100, 20)]
    for index, photo in enumerate(woven):
        photo[1::2] = still(20 * index + 10)[1::2]
    path = tmp_path / "a.mp4"
    shown = first_picture(path, list(map(as_frame, woven)), options={"x264-params": "tff=1"})

    def combing(photo):
        return abs(np.diff(photo.astype(int), 2, axis=0)).mean()

    assert combing(shown) < 1.1 * combing(still(40)) < 0.7 * combing(woven[2])
    assert [frame.stored.time for frame in video.frames(path, range(5))] == pytest.approx(
        np.arange(5) / 30
    )


@pytest.mark.parametrize(("size", "matrix"), [((1280, 720), "ITU709"), ((640, 480), "ITU601")])
def test_untagged_video_has_the_matrix_of_its_size(tmp_path, size, matrix):
    green = as_frame(np.full((*size[::-1], 3), (30, 200, 50)))
    planes = green.reformat(format="yuv420p", dst_colorspace=matrix).to_ndarray()
    shown = first_picture(tmp_path / "a.mp4", [av.VideoFrame.from_ndarray(planes, "yuv420p")])
    assert shown[9, 9] == pytest.approx((30, 200, 50), abs=4)


def hlg(light):
    """ITU-R BT.2100, with white at 203 of 1,000 nits."""
    nits = light @ np.transpose(SRGB_TO_BT2020) * 0.203
    scene = nits * (nits @ [[0.2627], [0.678], [0.0593]]) ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), bright)


def display_p3(light):
    return 1.055 * (light @ np.transpose(SRGB_TO_P3)) ** (1 / 2.4) - 0.055


@pytest.mark.parametrize(("encode", "transfer", "primaries"), [(hlg, 18, 9), (display_p3, 1, 12)])
def test_hdr_and_wide_gamuts_come_out_as_srgb(encode, transfer, primaries):
    signal = encode(((COLOURS / 255 + 0.055) / 1.055) ** 2.4)
    frame = as_frame(np.rint([signal * 255] * 2))
    frame.color_trc, frame.color_primaries = transfer, primaries
    assert abs(video.VideoFrame(0, frame, 1).picture()[0] - COLOURS).max() < 12
    assert abs(signal * 255 - COLOURS).max() > 15


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path):
    clip = tmp_path / "el10.mp4"
    film(clip, np.arange(10))
    clip.write_bytes(clip.read_bytes().replace(b"Lavf", b"L\xe9\xff\xfe"))
    assert len(video.scan_video(clip).seconds) == 10


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_broken_clip_is_named(tmp_path, keep):
    film(tmp_path / "el15.mp4", np.zeros(3))
    content = (tmp_path / "el15.mp4").read_bytes()
    (tmp_path / "el15.mp4").write_bytes(content[: int(len(content) * keep)])
    with pytest.raises(GddneError, match=r"el15\.mp4: it is not a readable video"):
        capture(tmp_path, tmp_path / "views.h5")
