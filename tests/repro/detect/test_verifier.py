import numpy as np
import pytest

from gddne.repro.detect.verifier import Described, Verifier


@pytest.mark.parametrize("classes", [1, 2, 8])
def test_a_product_is_told_from_other_things_however_few_classes_there_are(classes):
    rng = np.random.default_rng(0)
    looks, shared = rng.normal(size=(classes, 256)), rng.normal(size=256)

    def described(kinds):
        return shared + kinds + rng.normal(0, 0.5, kinds.shape)

    numbers = np.repeat(range(classes), 40)
    synthetic = Described(described(looks[numbers]), numbers)
    things = np.vstack([looks[numbers], rng.normal(size=(10, 256))])
    real = Described(described(things), np.arange(len(things)))
    known = Described(np.zeros((0, 256)), np.zeros(0, int))
    anything = described(rng.normal(size=(160, 256)))
    verifier = Verifier(synthetic, known, real, anything, np.ones((len(things), classes)))
    likeness = verifier.first_opinion[:, 0] ** 2
    assert likeness[:40].min() > 2 * likeness[40:].mean()
    assert likeness[:40].mean() > 0.25
