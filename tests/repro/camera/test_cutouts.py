import numpy as np

from gddne.repro.camera.cutouts import MARGIN, write_cutouts
from gddne.repro.detect.sighting import Match, Sighting
from gddne.runtime.images import read_image
from gddne.runtime.labels.masks import Bitmap


def sighting(level, x=10, score=0.5):
    """Its likeness is in proportion to its grey level."""
    mask = Bitmap(np.ones((10, 20), np.uint8), x, 10)
    return Sighting(1, np.full((40, 60, 3), level, np.uint8), mask, score, Match(level / 100, 0))


def test_sure_objects_that_match_their_views_are_cut_out_unless_they_touch_the_edge(tmp_path):
    seen = [sighting(80, score=0.3), sighting(90, x=40), *map(sighting, (10, 50, 30, 40))]
    write_cutouts(seen, ["absent", "cup"], tmp_path)
    found = [read_image(path, alpha=True) for path in sorted(tmp_path.glob("*/*"))]
    assert [each[8, 8].tolist() for each in found] == [[n, n, n, 255] for n in (50, 40, 30)]
    assert found[0].shape == (10 + 2 * MARGIN, 20 + 2 * MARGIN, 4)
    assert found[0][0, 0, 3] == 0


def test_a_class_that_is_mostly_hidden_gives_only_its_whole_objects(tmp_path):
    seen = [sighting(level, score=None) for level in (60, 50, *[20] * 8)]
    write_cutouts(seen, ["absent", "cup"], tmp_path)
    assert [read_image(path)[8, 8, 0] for path in sorted(tmp_path.glob("*/*"))] == [60, 50]


def test_a_class_with_no_capture_gets_no_cutouts(tmp_path):
    write_cutouts([sighting(0, score=None)] * 5, ["absent", "cup"], tmp_path)
    assert not any(tmp_path.iterdir())
