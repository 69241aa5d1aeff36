"""What both ways of matting must do, and what colour alone must refuse."""

import itertools

import cv2
import numpy as np
import pytest
from repro.capture.filming import (
    BLACK,
    BLUE,
    BOX,
    CAN,
    GREEN,
    WHITE,
    iou,
    least_iou,
    mattes_of,
    mug,
    over,
    still,
    wheel,
    wide_views,
)

from gddne.repro.capture.matting.graphcut import minimum_cut
from gddne.repro.demo.studio import shoot
from gddne.runtime.cutout_names import shadow_path
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image

either = pytest.mark.parametrize("matting", ["auto", "colour"])


def pack_shot(place, photo, matting):
    """The photo's matte, and its cut-out's file."""
    [matte], captured = mattes_of(place, [photo], "", matting=matting)
    return matte, min(captured.cutouts.glob("unposed*.png"))


def on_a_pale_base():
    views = wide_views(CAN)
    for view in views:
        view[112:, :, :3] = 234
    return views, [over(view, np.full(3, 255)) for view in views]


def test_the_cut_is_the_best_of_all_labellings():
    rng = np.random.default_rng(0)
    evidence, across, down = rng.integers([[[-4]], [[0]], [[0]]], 4, (3, 3, 4)).astype(np.float32)

    def worth(mask):
        parted = (np.diff(mask, axis=1) != 0) * across[:, :-1]
        return (
            (mask * evidence).sum()
            - parted.sum()
            - ((np.diff(mask, axis=0) != 0) * down[:-1]).sum()
        )

    masks = np.array(list(itertools.product((0, 1), repeat=12))).reshape(-1, 3, 4)
    assert worth(minimum_cut(evidence, across, down).astype(int)) == max(map(worth, masks))


@pytest.mark.parametrize(
    ("backdrop", "matting"),
    [*((each, "colour") for each in (WHITE, GREEN, BLUE, BLACK, (0, 0, 0))), (WHITE, "auto")],
)
def test_the_shadow_is_a_layer_and_not_part_of_the_matte(tmp_path, backdrop, matting):
    matte, cutout = pack_shot(tmp_path, still(55, 30, backdrop, 160), matting)
    assert iou(matte, shoot(BOX, 55, 30, 160)[..., 3]) > 0.97
    shadow = read_image(shadow_path(cutout))[read_image(cutout, alpha=True)[..., 3] == 0]
    assert shadow.max() / 255 == pytest.approx(0 if max(backdrop) < 30 else 0.3, abs=0.06)


@either
def test_a_grey_object_on_white_is_told_from_its_shadow(tmp_path, matting):
    rgba = mug((190, 190, 187), (190, 190, 187))
    shadow = cv2.GaussianBlur(np.roll(rgba[..., 3], (14, -22), (0, 1)) / 255, (0, 0), 4)
    photo = over(rgba, (1 - 0.35 * shadow[..., None]) * WHITE)
    assert iou(pack_shot(tmp_path, photo, matting)[0], rgba[..., 3]) > 0.96


@either
@pytest.mark.parametrize(
    ("backdrop", "ink"),
    [((255,) * 3, (246,) * 3), ((0, 0, 0), (12, 12, 12)), (GREEN, (45, 150, 60))],
)
def test_a_handle_is_open_and_print_in_the_backdrops_colour_solid(tmp_path, backdrop, ink, matting):
    matte, _ = pack_shot(tmp_path, over(mug((200, 60, 50), ink), np.array(backdrop)), matting)
    assert (matte[10, 10], matte[100, 152], matte[100, 80]) == (0, 0, 255)


@either
def test_the_backdrop_shows_between_a_wheels_spokes(tmp_path, matting):
    matte, _ = pack_shot(tmp_path, over(wheel(), np.full(3, 250)), matting)
    assert matte[78, 152] == 0
    assert iou(matte, wheel()[..., 3]) > 0.9


@either
def test_the_rim_is_soft_and_has_none_of_the_backdrops_colour(tmp_path, matting):
    rgba = cv2.resize(mug((220, 220, 220), (220, 220, 220)), (900, 900))
    rgba[..., :3] = 220
    matte, file = pack_shot(tmp_path, over(rgba, np.array(GREEN)), matting)
    cutout = read_image(file, alpha=True)
    red, green = cutout[(cutout[..., 3] > 40) & (cutout[..., 3] < 215)][:, :2].astype(float).T
    assert len(red) > 2000
    assert abs(green - red).mean() < 4
    assert abs(matte - rgba[..., 3].astype(float))[(matte > 40) & (matte < 215)].mean() < 25


@either
def test_a_watermark_and_the_room_at_the_edge_are_not_the_object(tmp_path, matting):
    photo = still(30, 20, WHITE, 200).copy()
    photo[:, :22] = (120, 70, 40)
    cv2.putText(photo, "shop", (160, 194), 0, 0.4, (30, 30, 30))
    assert iou(pack_shot(tmp_path, photo, matting)[0], shoot(BOX, 30, 20, 200)[..., 3]) > 0.97


def test_a_pale_base_on_white_is_kept(tmp_path):
    views, photos = on_a_pale_base()
    assert least_iou(mattes_of(tmp_path, photos)[0], views) > 0.95


def test_colour_alone_refuses_a_pale_base_that_it_would_lose(tmp_path):
    with pytest.raises(GddneError, match="part missing"):
        mattes_of(tmp_path, on_a_pale_base()[1], matting="colour")


def test_colour_alone_refuses_a_disc_that_it_would_keep(tmp_path):
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, BLACK, -1, cv2.LINE_AA)
    with pytest.raises(GddneError, match="holds the disc"):
        mattes_of(tmp_path, [over(view, behind) for view in wide_views(count=8)], matting="colour")
