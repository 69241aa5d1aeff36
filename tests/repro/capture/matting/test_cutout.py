import cv2
import numpy as np
from repro.capture.filming import GREEN, each_matting, mug, over, pack_shot

from gddne.runtime.images import read_image


@each_matting
def test_the_rim_is_soft_and_has_none_of_the_backdrops_colour(tmp_path, matting):
    rgba = cv2.resize(mug((220, 220, 220), (220, 220, 220)), (900, 900))
    rgba[..., :3] = 220
    matte, file = pack_shot(tmp_path, over(rgba, np.array(GREEN)), matting)
    cutout = read_image(file, alpha=True)
    red, green = cutout[(cutout[..., 3] > 40) & (cutout[..., 3] < 215)][:, :2].astype(float).T
    assert len(red) > 2000
    assert abs(green - red).mean() < 4
    assert abs(matte - rgba[..., 3].astype(float))[(matte > 40) & (matte < 215)].mean() < 25
