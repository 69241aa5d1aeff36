import random

import numpy as np
import pytest
from runtime.scenes.making import scenes

from gddne.runtime.images import write_image
from gddne.runtime.photos.photo import Photo
from gddne.runtime.scenes import backgrounds


def test_a_long_chunk_of_large_scenes_decodes_each_photo_about_once(tmp_path, monkeypatch):
    decoded = []

    def decode(photo, size_wh):
        decoded.append(photo)
        return backgrounds.DecodedPhoto(
            photo, np.broadcast_to(np.uint8(0), (2700, 4800, 3)), (), None
        )

    monkeypatch.setattr(backgrounds, "decode", decode)
    pool = backgrounds.PhotoPool(tuple(Photo(tmp_path / str(n)) for n in range(400)), None)
    cache, rng = backgrounds.BackgroundCache((3840, 2160)), random.Random(0)
    for scene in range(2000):
        cache.pick(pool, rng, scene / 2000)
    assert 390 < len(set(decoded)) <= len(decoded) < 410


def test_backgrounds_are_cropped_not_squashed(tmp_path, cutouts):
    squares = (np.indices((60, 900)) // 20).sum(0) % 2 * 255
    write_image(tmp_path / "wide.png", squares.astype(np.uint8))
    white = scenes(cutouts, 1, settings={"backgrounds": tmp_path}, objects=0)[0].image[..., 0] > 127
    across, down = (
        np.diff(np.flatnonzero(np.diff(line))).mean() for line in (white[3], white[:, 3])
    )
    assert across == pytest.approx(down, rel=0.05)


@pytest.mark.parametrize(
    ("size_wh", "table"), [((300, 800), np.s_[720:]), ((3000, 200), np.s_[150:, :200])]
)
def test_the_crop_follows_a_stand_mask_of_ones(tmp_path, cutouts, size_wh, table):
    photo, mask = np.zeros((*size_wh[::-1], 3), np.uint8), np.zeros(size_wh[::-1], np.uint8)
    photo[table], mask[table] = (0, 255, 0), 1
    write_image(tmp_path / "room.png", photo)
    write_image(tmp_path / "room.mask.png", mask)
    settings = {"backgrounds": tmp_path, "val": 0}
    found = list(scenes(cutouts, 20, settings=settings, objects=1, truncation=0))
    assert len(found) == 20
    for scene in found:
        (label,) = scene.labels
        left, _, right, bottom = label.xyxy
        assert scene.image[bottom - 2 :, max(0, left - 3) : right + 3, 1].max() > 200
