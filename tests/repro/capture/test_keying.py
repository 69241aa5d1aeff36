import itertools

import cv2
import numpy as np
import pytest
from repro.capture.filming import BLACK, BLUE, BOX, CAN, GREEN, WHITE, iou, over, still, whole_matte

from gddne.repro.capture.matting.graphcut import cheapest_cut
from gddne.repro.capture.matting.keyer import Keyer, learn_colours
from gddne.repro.capture.matting.scenery import Kind, estimate_blank, find_scenery
from gddne.repro.demo.studio import shoot

AZIMUTHS = range(10, 360, 45)


def taught(photos, blank=None):
    keyer = Keyer(Keyer.untaught(photos).colour, blank)
    return Keyer(keyer.colour, blank, learn_colours([(keyer, photo) for photo in photos[:4]]))


def mug(body, print_colour):
    """RGBA with a hole in its handle at (100, 152), and a spot of print at (100, 80)."""
    rgba = np.zeros((800, 800, 4), np.uint8)
    cv2.rectangle(rgba, (160, 200), (540, 620), (*body, 255), -1)
    cv2.ellipse(rgba, (560, 400), (115, 120), 0, -100, 100, (*body, 255), 44)
    cv2.circle(rgba, (320, 400), 26, (*print_colour, 255), -1)
    return cv2.cvtColor(cv2.resize(rgba, (200, 200), interpolation=3), cv2.COLOR_mRGBA2RGBA)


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
    assert worth(cheapest_cut(evidence, across, down).astype(int)) == max(map(worth, masks))


@pytest.mark.parametrize("backdrop", [WHITE, GREEN, BLUE, BLACK, (0, 0, 0)])
def test_the_shadow_is_a_layer_and_not_part_of_the_matte(backdrop):
    photos = [still(azimuth, 30, backdrop, 160) for azimuth in AZIMUTHS[:4]]
    cutout = taught(photos).key(photos[1])
    assert iou(whole_matte(cutout, photos[1]), shoot(BOX, AZIMUTHS[1], 30, 160)[..., 3]) > 0.97
    deepest = cutout.shadow[cutout.rgba[..., 3] == 0].max() / 255
    assert deepest == pytest.approx(0 if max(backdrop) < 30 else 0.3, abs=0.06)


def test_a_grey_object_on_white_is_told_from_its_shadow_by_its_edges():
    rgba = mug((190, 190, 187), (190, 190, 187))
    shadow = cv2.GaussianBlur(np.roll(rgba[..., 3], (14, -22), (0, 1)) / 255, (0, 0), 4)
    photo = over(rgba, (1 - 0.35 * shadow[..., None]) * WHITE)
    assert iou(whole_matte(taught([photo]).key(photo), photo), rgba[..., 3]) > 0.96


@pytest.mark.parametrize("backdrop", [(255, 255, 255), BLACK])
def test_a_handle_stays_open_and_print_in_the_backdrops_colour_stays_solid(backdrop):
    photo = over(mug((200, 60, 50), backdrop), np.array(backdrop))
    matte = whole_matte(taught([photo]).key(photo), photo)
    assert (matte[10, 10], matte[100, 152], matte[100, 80]) == (0, 0, 255)


def test_the_rim_is_soft_and_has_none_of_the_backdrops_colour():
    rgba = cv2.resize(mug((220, 220, 220), (220, 220, 220)), (900, 900))
    rgba[..., :3] = 220
    photo = over(rgba, np.array(GREEN))
    cutout = taught([photo]).key(photo)
    rim = (cutout.rgba[..., 3] > 40) & (cutout.rgba[..., 3] < 215)
    red, green = cutout.rgba[rim][:, :2].astype(float).T
    assert rim.sum() > 2000
    assert abs(green - red).mean() < 4
    assert abs(cutout.rgba[..., 3] - cutout.box.of(rgba)[..., 3].astype(float))[rim].mean() < 20


def test_a_watermark_and_the_room_at_the_edge_are_not_the_object():
    photo = still(30, 20, WHITE, 200).copy()
    photo[:, :22] = (120, 70, 40)
    cv2.putText(photo, "shop", (160, 194), 0, 0.4, (30, 30, 30))
    matte = whole_matte(taught([photo]).key(photo), photo)
    assert iou(matte, shoot(BOX, 30, 20, 200)[..., 3]) > 0.97


@pytest.mark.parametrize("kind", [Kind.DISC, Kind.ROOM, Kind.NOTHING])
@pytest.mark.parametrize("product", [BOX, CAN], ids=["box", "can"])
def test_what_stands_still_beside_the_object_is_keyed_out(product, kind):
    behind = np.full((180, 240, 3), WHITE, np.uint8)
    if kind is Kind.DISC:
        cv2.ellipse(behind, (120, 124), (84, 38), 0, 0, 360, (40, 40, 44), -1, cv2.LINE_AA)
    elif kind is Kind.ROOM:
        behind[100:] = (90, 130, 120)
    views = [np.pad(shoot(product, a, 28, 128), ((24, 28), (56, 56), (0, 0))) for a in AZIMUTHS]
    photos = [over(view, behind) for view in views]
    scenery = find_scenery(photos, Keyer.untaught(photos).colour, 28)
    assert scenery.kind is kind
    if kind is not Kind.NOTHING:
        cutout = taught(photos, estimate_blank(photos, scenery)).key(photos[5])
        assert iou(whole_matte(cutout, photos[5]), views[5][..., 3]) > 0.94


def test_the_plain_ends_of_a_box_that_reach_the_frame_are_not_the_room():
    rng, photos = np.random.default_rng(0), []
    for azimuth in AZIMUTHS:
        photo = np.full((128, 128, 3), 20, np.uint8)
        half = min(64, round(30 + 60 * abs(np.cos(np.radians(azimuth)))))
        photo[50:100, 64 - half : 64 + half] = 170
        photo = cv2.GaussianBlur(photo, (0, 0), 3)
        photo[30:60, 44:84] = rng.integers(60, 256, (30, 40, 1))
        photos.append(photo)
    assert find_scenery(photos, np.full(3, 20.0), 15).kind is Kind.NOTHING
