import numpy as np
import pytest

from gddne.runtime.transform import COLUMNS, FILL, apply_transform, transforms_in_turn


def test_no_pair_of_transforms_leaves_the_image():
    square = np.full((128, 128, 4), 255, np.uint8)
    worst = np.array(
        [[0.1, 0, np.log(1.35), 0, 0, 0, 0, 0], [0, 0, np.log(1.35), 0, 0, 0.21, 0, 0]]
    )
    for t in [*worst, *transforms_in_turn(np.arange(220), seed=0)]:
        alpha = apply_transform(square, t)[..., 3]
        assert alpha.any()
        assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) == 0


def test_each_transform_does_what_it_says():
    view = np.full((128, 128, 4), (100, 50, 20, 255), np.uint8)

    def after(**t):
        image = apply_transform(view, np.array([t.get(name, 0) for name in COLUMNS], float))
        ys, xs = np.nonzero(image[..., 3] > 127)
        return xs.mean() - 63.5, np.ptp(xs) + 1, np.ptp(ys) + 1, *image[64, 64, :3]

    side = 128 * FILL
    assert after() == pytest.approx((0, side, side, 100, 50, 20), abs=1)
    assert after(shift_x=0.1)[0] == pytest.approx(12.8, abs=0.5)
    assert after(log_zoom=0.2, log_stretch_y=0.1)[1:3] == pytest.approx(
        side * np.exp([0.2, 0.3]), abs=1
    )
    assert after(rotation_radians=0.2)[1] == pytest.approx(side * 1.179, abs=2)
    assert after(log_brightness=np.log(3))[3:] == (255, 150, 60)
    assert after(log_saturation=-20)[3:] == (62, 62, 62)
