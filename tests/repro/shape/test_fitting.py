import cv2
import numpy as np
import pytest
from scipy import ndimage
from toys import photographed

from gddne.repro.shape.fitting import fit_shape
from gddne.repro.shape.hull import Outlines
from gddne.repro.shape.volume import VOXEL, Volume
from gddne.repro.teach.choose import choose_teacher
from gddne.runtime.model.cameras import Camera, Rig, matrices, pixel_grid, to_pixels
from gddne.runtime.model.outputs import iou

POSES = np.array([(azimuth, height) for height in (15, 60) for azimuth in range(0, 360, 30)], float)
RINGS = [Camera(0, height, 0, 0, 0, 1, 0.15, 0, 0) for height in (15, 60)]
RIG = Rig(np.array([15.0, 60]), np.array(RINGS), 1)
GRID = np.indices((100,) * 3).transpose(1, 2, 3, 0) * VOXEL - 50 * VOXEL


def ball(centre, radius):
    return np.float32((np.linalg.norm(GRID - centre, axis=3) - radius) / VOXEL)


def volume(distances):
    return Volume.of(distances, GRID[0, 0, 0])


def seen(shape, pose, side=128):
    return next(shape.cast(matrices(RIG.cameras(np.array([pose]))), side))


def speckled(shape, pose):
    """A photo of a shape that is cut from mottled stone."""
    cast, matrix = seen(shape, pose, 256), to_pixels(256) @ matrices(RIG.cameras(pose[None]))[0]
    points = cv2.perspectiveTransform(
        np.dstack([pixel_grid(256), cast.depth]), np.linalg.inv(matrix)
    )
    stone = np.random.default_rng(0).uniform(30, 230, (50,) * 3)
    grey = ndimage.map_coordinates(stone, (points.transpose(2, 0, 1) + 1) * 24, order=1)
    return np.uint8(np.dstack([grey, grey, grey, 255 * cast.matte]))


def test_a_ball_is_cast_with_its_outline_and_its_depth():
    orthographic = matrices(np.array([Camera(30, 20, 0, 0, 0, 1, 0, 0, 0)]))
    (cast,) = volume(ball(0, 0.6)).cast(orthographic)
    radii = np.linalg.norm((pixel_grid(128) - 63.5) / 64, axis=2)
    assert np.abs(cast.matte - np.clip(0.5 + (0.6 - radii) * 64, 0, 1)).max() < 0.1
    inside = radii < 0.57
    assert np.abs(cast.depth[inside] + np.sqrt(0.36 - radii[inside] ** 2)).max() < 0.2 * VOXEL


def test_a_hollow_that_no_outline_shows_is_found():
    solid = np.maximum(ball(0, 0.65), np.float32((GRID[..., 2] - 0.3) / VOXEL))
    dish = volume(np.maximum(solid, -ball((0, 0, 0.8), 0.63)))  # 8 voxels deep
    views = photographed([speckled(dish, pose) for pose in POSES], POSES, rig=RIG)
    outlines = Outlines.of(
        [view.straight()[..., 3] for view in views.full_size], matrices(RIG.cameras(POSES))
    )
    true, middle = seen(dish, (10, 85)).depth, np.s_[56:72, 56:72]
    hull, fitted = (
        np.abs(seen(each, (10, 85)).depth - true)[middle].mean() / VOXEL
        for each in (outlines.hull(), fit_shape(views).volume)
    )
    assert hull > 7
    assert fitted < 1.5


def test_a_part_that_one_matte_lacks_is_kept():
    body = ball((0, 0, -0.2), 0.45)
    figure = volume(np.minimum(body, ball((0, 0, 0.45), 0.25)))
    mattes = [np.uint8(255 * seen(figure, pose).matte) for pose in POSES]
    mattes[3] = np.uint8(255 * seen(volume(body), POSES[3]).matte)
    hull = Outlines.of(mattes, matrices(RIG.cameras(POSES))).hull()
    assert seen(hull, (45, 15)).matte.sum() == pytest.approx(
        seen(figure, (45, 15)).matte.sum(), 0.04
    )


def test_a_plain_can_gets_no_cones_at_the_heights_that_it_is_drawn_from():
    radii, levels = np.hypot(GRID[..., 0], GRID[..., 1]), np.abs(GRID[..., 2])
    can = volume(np.float32(np.maximum(radii - 0.6, levels - 0.4) / VOXEL))
    poses = POSES[POSES[:, 1] == 15]
    mattes = (np.uint8(255 * seen(can, pose, 256).matte) for pose in poses)
    plain = [np.dstack([np.full((256, 256, 3), 200, np.uint8), matte]) for matte in mattes]
    shape = choose_teacher(photographed(plain, poses, 128, RIG)).shaped.shape
    lowest = np.array([(15, shape.rig.heights[0])])
    (drawn,), (true,) = (x.cast(matrices(shape.rig.cameras(lowest))) for x in (shape.volume, can))
    assert iou(drawn.gap < 0, true.gap < 0) > 0.965
    assert shape.volume.surface[:, 2].min() == pytest.approx(-0.4, abs=3 * VOXEL)


def test_trimming_the_base_spares_a_thin_leg():
    leg = np.maximum(np.hypot(GRID[..., 0], GRID[..., 1]) - 0.02, np.abs(GRID[..., 2] + 0.2) - 0.5)
    lollipop = volume(np.minimum(ball((0, 0, 0.4), 0.3), np.float32(leg / VOXEL)))
    trimmed = lollipop.trimmed(matrices(RIG.cameras(POSES)), -1)
    assert trimmed.surface[:, 2].min() == pytest.approx(-0.7, abs=2 * VOXEL)
