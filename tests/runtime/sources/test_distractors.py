import shutil

import cv2
import numpy as np
from toys import flat_cutouts, run

from gddne.runtime.cli import main
from gddne.runtime.images import read_image, write_image
from gddne.runtime.sources.distractors import find_distractors


def test_the_classes_own_cutouts_are_no_distractors(tmp_path, cutouts, rooms):
    own = sorted(cutouts.glob("*/*.png"))
    other = flat_cutouts(tmp_path / "things", (0, 200, 0), 2)
    flat_cutouts(tmp_path / "things/Red", (90, 90, 90), 1)
    shutil.copy(own[0], other / "copy.png")
    larger = cv2.flip(cv2.resize(read_image(own[4], alpha=True), (200, 200)), 1)
    write_image(other / "larger.png", np.pad(larger, ((9, 40), (0, 0), (0, 0))))
    assert find_distractors(other, ["blue", "red"], own) == sorted(other.glob("el*"))
    command = ["scenes", cutouts, "--backgrounds", rooms, "--out", tmp_path / "out"]
    assert "classes' own" in run(main, *command, "--distractors", cutouts, fails=True)
