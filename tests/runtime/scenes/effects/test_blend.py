import numpy as np
import pytest
from runtime.scenes.making import scenes
from toys import flat_cutouts

from gddne.runtime.images import write_image


def test_the_slides_blends(tmp_path):
    folder = flat_cutouts(tmp_path / "ring", (200, 0, 0), 1)
    cutout = next(folder.iterdir())
    shadow = np.zeros((80, 80), np.uint8)
    shadow[32:48, 32:48] = 128  # in the ring's hole
    write_image(cutout.with_suffix(".shadow.png"), shadow)
    write_image(cutout.with_suffix(".shot.jpg"), np.full((80, 80, 3), (0, 200, 0), np.uint8))

    def colours(**blend):
        plain = {"objects": 1, "rotation": 0, "truncation": 0, "scale": 0.8, "shadows": 1}
        scene = scenes(folder, 1, **plain, **{"background": "white"} | blend)[0]
        left, top, right, bottom = scene.labels[0].xyxy
        row = scene.image[(top + bottom) // 2].astype(float)
        return row[left + 10], scene.image[top + 2, left + 2], row[(left + right) // 2]

    def near(*rgb):
        return pytest.approx(rgb, abs=8)

    fore, back, shade = colours()
    assert (fore, back) == (near(200, 0, 0), near(255, 255, 255))
    assert 50 < shade.min() <= shade.max() < 180
    fore, back, shade = colours(foreground="white", background_weight=0.25, shadow="black")
    assert (fore, back, shade) == (near(227, 127, 127), near(64, 214, 64), near(0, 0, 0))
    assert colours(shadow="unaltered")[2] == near(0, 200, 0)
    assert colours(background="unaltered")[1] == near(0, 200, 0)
    write_image(tmp_path / "textures/blue.png", np.full((9, 9, 3), (0, 0, 250), np.uint8))
    assert colours(foreground=str(tmp_path / "textures"), foreground_weight=1)[0] == near(0, 0, 250)
    uniform, noise = (
        scenes(folder, 1, objects=0, background=b)[0].image for b in ("uniform", "noise")
    )
    assert uniform.std() > 2 * noise.std() > 20
