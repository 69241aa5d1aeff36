import numpy as np
from runtime.scenes.making import labels, scenes

from gddne.runtime.images import write_image


def test_nothing_is_mirrored_unless_asked(tmp_path):
    image = np.full((40, 40, 4), 255, np.uint8)
    image[:, 20:, :3] = 0
    write_image(tmp_path / "sign/sign.png", image)

    def white_on_the_left(**style):
        plain = {"objects": 1, "rotation": 0, "truncation": 0}
        for scene in scenes(tmp_path / "sign", 12, **plain, **style):
            left, top, _, bottom = scene.labels[0].xyxy
            yield scene.image[top:bottom, left + 2].mean() > 128

    assert set(white_on_the_left()) == {True}
    assert set(white_on_the_left(mirror=True)) == {True, False}


def test_a_mirrored_object_has_the_mirrored_azimuth(tmp_path):
    write_image(tmp_path / "sign/el10_az030.png", np.full((40, 40, 4), 255, np.uint8))
    found = {(each.mirrored, each.pose) for each in labels(tmp_path, 12, mirror=True)}
    assert found == {(False, (30, 10)), (True, (330, 10))}
