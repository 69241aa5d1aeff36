import numpy as np
import pytest
from toys import product

from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.cutout_names import posed_name
from gddne.runtime.images import write_image


@pytest.fixture(scope="session")
def boxes(tmp_path_factory):
    """Cut-outs of a red box and a blue one, each in one flat colour, from six heights."""
    folder = tmp_path_factory.mktemp("boxes")
    for elevation in range(10, 90, 15):
        for azimuth in range(0, 360, 20):
            alpha = draw_rgba(product(), azimuth, elevation, 64)[..., 3]
            for name, colour in {"blue": (0, 0, 200), "red": (200, 0, 0)}.items():
                rgba = np.dstack([np.full((64, 64, 3), colour, np.uint8), alpha])
                write_image(folder / name / posed_name(azimuth, elevation), rgba)
    return folder
