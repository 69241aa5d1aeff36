import numpy as np

from gddne.repro.camera.cutouts import MARGIN, write_cutouts
from gddne.repro.detect.sighting import Match, Sighting
from gddne.runtime.images import read_image
from gddne.runtime.labels.masks import Bitmap


def test_sure_objects_that_match_their_views_are_cut_out_unless_they_touch_the_edge(tmp_path):
    def sighting(level, x=10, score=0.5):
        mask = Bitmap(np.ones((10, 20), np.uint8), x, 10)
        image = np.full((40, 60, 3), level, np.uint8)
        return Sighting(1, image, mask, score), Match(level / 100, 0)

    seen = [sighting(80, score=0.3), sighting(90, x=40), *map(sighting, (10, 50, 30, 40))]
    write_cutouts(seen, ["absent", "cup"], tmp_path)
    found = [read_image(path, alpha=True) for path in sorted(tmp_path.glob("*/*"))]
    assert [each[8, 8].tolist() for each in found] == [[n, n, n, 255] for n in (50, 40, 30)]
    assert found[0].shape == (10 + 2 * MARGIN, 20 + 2 * MARGIN, 4)
    assert found[0][0, 0, 3] == 0
