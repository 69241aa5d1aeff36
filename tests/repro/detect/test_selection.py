import numpy as np

from gddne.repro.detect.selection import labels_of, supported
from gddne.repro.detect.sighting import Match
from gddne.repro.detect.support import Claim, Support
from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap

SURE, DOUBTFUL = 0.9, 0.4


def block(left, right, top=0, bottom=20):
    return Bitmap(np.ones((bottom - top, right - left), np.uint8), left, top)


def chosen(*things, wholes=(), present=(True, True)):
    """Each thing is a mask, a class and a score. Gives class, left, right and whether doubtful."""
    found = [Label(category, mask.bounds, mask, score=score) for mask, category, score in things]
    labels = labels_of(found, np.ones(2), present, lambda mask, _: dict(wholes).get(mask, []))
    return [(each.category, *each.xyxy[::2], each.crowd) for each in labels]


def test_a_score_makes_a_label_or_a_crowd():
    things = (block(0, 9), 0, SURE), (block(10, 19), 1, DOUBTFUL)
    assert chosen(*things) == [(0, 0, 9, False), (1, 10, 19, True)]


def test_a_low_score_or_another_colour_is_background_and_a_poor_match_is_only_doubtful():
    def claim(score, likeness=0.8, gains=(0, 0, 0)):
        return Claim(0, 0, np.ones(1), score, Match(likeness, np.array(gains)))

    support = Support([claim(SURE)] * 5, classes=1)
    seen = [claim(DOUBTFUL), claim(0.3), claim(SURE, gains=(1, 0, -1)), claim(SURE, likeness=0.2)]
    claims = {block(10 * n, 10 * n + 9): each for n, each in enumerate(seen)}
    things = supported(claims, support, np.ones(1))
    assert [(each.xyxy[0], each.score) for each in things] == [(0, DOUBTFUL), (30, SURE / 4)]
    assert len(supported(claims, support, np.array([0.8]))) == 3


def test_a_class_that_does_not_show_gets_only_crowds():
    assert chosen((block(0, 9), 1, SURE), present=(True, False)) == [(1, 0, 9, True)]


def test_the_parts_of_an_object_become_one_whole_label():
    half = block(0, 20)
    parts = (half, 0, SURE), (block(20, 40), 0, SURE - 0.1), (block(30, 38), 1, DOUBTFUL)
    assert chosen(*parts, wholes={half: [block(0, 40)]}) == [(0, 0, 40, False)]


def test_two_outlines_that_mostly_overlap_are_one_object():
    assert chosen((block(0, 20), 0, SURE), (block(8, 28), 0, SURE - 0.1)) == [(0, 0, 20, False)]


def test_a_hidden_object_does_not_grow_over_the_one_before_it():
    front, behind = block(0, 20), block(20, 28)
    wholes = {behind: [block(0, 28), block(20, 32)]}
    labels = chosen((front, 0, SURE), (behind, 0, SURE - 0.1), wholes=wholes)
    assert labels == [(0, 0, 20, False), (0, 20, 32, False)]


def test_an_object_in_the_box_of_another_class_keeps_its_label():
    ring = block(0, 40, 0, 40)
    ring.pixels[5:35, 5:35] = 0
    labels = chosen((ring, 0, SURE), (block(10, 30, 10, 30), 1, SURE - 0.1))
    assert labels == [(0, 0, 40, False), (1, 10, 30, False)]
