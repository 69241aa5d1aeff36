import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from gddne.repro.detect.scoring import Cause, score_class
from gddne.runtime.labels.coco import write_coco
from gddne.runtime.labels.label import ImageLabels, Label


def square(x, category=0, **more):
    return Label(category, (x, 0, x + 10, 10), **more)


@pytest.mark.parametrize("seed", range(4))
def test_average_precision_is_that_of_pycocotools(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def boxes(count, **more):
        places = zip(rng.uniform(0, 60, count).tolist(), rng.integers(2, size=count).tolist())
        return [square(x, category, score=rng.random(), **more) for x, category in places]

    truths = [boxes(3) + boxes(number % 2, crowd=True) for number in range(12)]
    found = [boxes(9) for _ in truths]
    images = [ImageLabels(f"{n}.jpg", (80, 10), tuple(t), ("a", "b")) for n, t in enumerate(truths)]
    write_coco(tmp_path / "truth.json", images, ("a", "b"))
    coco = COCO(tmp_path / "truth.json")
    results = [
        {"image_id": n, "category_id": each.category + 1, "bbox": [*each.xywh], "score": each.score}
        for n, own in enumerate(found, 1)
        for each in own
    ]
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    expected = 100 * theirs.eval["precision"][0, :, :, 0, -1].mean(0)
    assert [score_class(n, truths, found).ap for n in (0, 1)] == pytest.approx(expected)


def test_each_mistake_has_its_cause_and_the_worst_comes_first():
    truth = [square(0), square(20), square(40), square(60), square(80, category=1)]
    hits = [square(0, score=0.9), square(20, score=0.1)]
    false = [square(80, score=0.8), square(46, score=0.7), square(100, score=0.6)]
    score = score_class(0, [truth], [hits + false])
    assert [hit.cause for hit in score.false_hits] == [
        Cause.OTHER_CLASS,
        Cause.LOOSE,
        Cause.BACKGROUND,
    ]
    assert [(m.label.xyxy[0], m.label.score) for m in score.misses] == [(60, 0), (40, 0)]


def test_a_class_that_is_never_found_scores_0_and_one_that_never_shows_has_no_score():
    assert score_class(0, [[square(0)]], [[]]).ap == 0
    assert score_class(1, [[square(0)]], [[square(0, category=1, score=1)]]) is None
