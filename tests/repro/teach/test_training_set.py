import numpy as np
from toys import toy_views

from gddne.repro.teach.training_set import TrainingSet
from gddne.runtime.transform import apply_transform


def test_the_papers_targets_are_transformed_keys():
    training_set = TrainingSet.of(toy_views().take(np.array([3])), transforms=True)
    batch = training_set.batch(seed=0, index=0, size=200)
    assert set(np.count_nonzero(batch.transform, axis=1)) == {0, 1, 2}
    for t, target in zip(batch.transform, batch.target):
        assert np.array_equal(target, apply_transform(training_set.on_black[0], t))
