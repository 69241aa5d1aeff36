import numpy as np

from gddne.repro.detect.features import cut_out
from gddne.runtime.labels.masks import Polygons, rectangle


def test_a_polygon_that_touches_the_images_far_corner_is_cut_out():
    mask = Polygons([rectangle((20, 15, 30, 20))]).bitmap()
    thing = cut_out(np.full((20, 30, 3), 7, np.uint8), mask)
    assert thing.shape == (5, 10, 4)
    assert (thing == (7, 7, 7, 255)).all()
