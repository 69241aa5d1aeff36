import numpy as np
import pytest
from PIL import Image
from toys import photos

from gddne.runtime.errors import GddneError
from gddne.runtime.images import write_image
from gddne.runtime.photos.find import find_photos
from gddne.runtime.photos.stand_masks import read_stand_mask


@pytest.mark.parametrize("name", ["room0.mask.png", "room0.jpg.mask.png", "Room0.mask.webp"])
def test_black_paint_on_a_stand_masks_layer_is_no_place_to_stand(tmp_path, name):
    layer = np.zeros((150, 200, 4), np.uint8)
    layer[:90, :, 3] = layer[100:] = 255
    Image.fromarray(layer).save(photos(tmp_path, 1) / name, lossless=True)
    (photo,) = find_photos(tmp_path)
    assert np.array_equal(read_stand_mask(photo.stand_mask), layer[..., 0] > 0)


@pytest.mark.parametrize(
    ("mask", "cause"), [(np.zeros((150, 200)), "no place"), (np.ones((200, 150)), "upright")]
)
def test_a_stand_mask_that_cannot_be_meant_is_refused(tmp_path, mask, cause):
    write_image(photos(tmp_path, 1) / "room0.mask.png", mask.astype(np.uint8))
    with pytest.raises(GddneError, match=f"room0.mask.png: .*{cause}"):
        find_photos(tmp_path)
