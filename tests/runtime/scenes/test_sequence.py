import pickle

import numpy as np
from toys import run

from gddne.runtime.cli import main
from gddne.runtime.images import read_image
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings


def test_the_sequence_is_the_dataset(tmp_path, fast_model, rooms):
    from torch.utils.data import DataLoader

    run(main, "scenes", fast_model, "--backgrounds", rooms, "--count", 5, "--out", tmp_path)
    sequence = Scenes([fast_model], 400, SceneSettings(backgrounds=rooms))
    loader = DataLoader(sequence, batch_size=None, sampler=range(4), num_workers=1)
    for scene in [*loader, pickle.loads(pickle.dumps(sequence))[4]]:
        on_disk = read_image(tmp_path / "images" / scene.split / scene.file_name)
        assert np.array_equal(scene.image, on_disk)
