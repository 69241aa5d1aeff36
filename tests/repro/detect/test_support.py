import numpy as np
import pytest

from gddne.repro.detect.sighting import Match
from gddne.repro.detect.support import Claim, Support
from gddne.repro.detect.verifier import KNOWN

PRODUCT, OTHER = np.eye(2)
WARM = np.array([0.2, -0.4, -1.0])


def claim(frame, vector, likeness, gains=WARM):
    return Claim(frame, 0, vector, 0.5, Match(likeness, gains))


@pytest.fixture
def claims():
    """Under a warm lamp, the product and a similar thing both show in ten frames."""
    return [claim(n, *kind) for n in range(10) for kind in ((PRODUCT, 0.6), (OTHER, 0.3))]


def test_a_hidden_product_is_supported_and_a_similar_thing_that_matches_as_well_is_not(claims):
    support = Support(claims, classes=1)
    assert support.of(claim(10, PRODUCT, 0.3)) == pytest.approx(1)
    assert support.of(claim(10, OTHER, 0.3)) == pytest.approx(0.5, abs=0.01)


def test_a_thing_of_the_same_shape_is_told_by_its_colour(claims):
    blue = [claim(n, -OTHER, 0.55, -WARM) for n in range(10)]
    support = Support(claims + blue, classes=1)
    assert support.colour_fit(claims[0]) == pytest.approx(1)
    assert max(support.colour_fit(blue[0]), support.of(blue[0])) < 0.1


def test_the_users_labels_support_a_side_that_was_never_filmed(claims):
    underside = claim(10, -PRODUCT, 0.2)
    others = [underside._replace(frame=n) for n in range(3)]
    assert Support(claims + others, classes=1).of(underside) < 0.6
    known = [each._replace(frame=KNOWN) for each in others]
    assert Support(claims + known, classes=1).of(underside) == pytest.approx(1)


@pytest.mark.parametrize("likeness", [0, 0.5])
def test_a_first_claim_has_full_support_even_with_no_views(likeness):
    only = claim(0, PRODUCT, likeness)
    assert Support([only], classes=2).of(only) == Support([], classes=2).of(only) == 1
