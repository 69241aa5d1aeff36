import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask
from runtime.labels.reference import filled

from gddne.runtime.labels.masks import Polygons, RunLengths
from gddne.runtime.labels.outlines import bridged, outlines
from gddne.runtime.labels.rle import compressed, run_lengths


@settings(max_examples=300)
@given(
    arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()).filter(np.any),
    st.tuples(*[st.integers(0, 2)] * 4),
)
def test_polygons_and_run_lengths_are_exact(mask, margins):
    left, top, right, bottom = margins
    full = np.pad(mask, ((top, bottom), (left, right))).astype(np.uint8)
    polygons = outlines(mask.view(np.uint8), (left, top))
    assert np.array_equal(filled(polygons, *full.shape), full)
    assert np.array_equal(filled([bridged(polygons)], *full.shape), full)
    counts = compressed(run_lengths(mask, (left, top), full.shape[::-1]))
    assert counts.encode() == coco_mask.encode(np.asfortranarray(full))["counts"]
    for stored in (Polygons([bridged(polygons)]), RunLengths(counts, full.shape[::-1], "")):
        assert np.array_equal(stored.bitmap().full(full.shape[::-1]), full)
