import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.features.stretches import EVERYTHING, overlap, widened

GRID = np.arange(0.25, 60, 0.5)
spans = st.sets(st.integers(0, 50), max_size=12).map(
    lambda edges: np.array(sorted(edges)[: len(edges) // 2 * 2], float).reshape(-1, 2)
)


def covered(stretches, margin=0):
    return [any(start - margin < time < end + margin for start, end in stretches) for time in GRID]


@given(spans, spans)
def test_overlap_is_the_time_in_both(first, second):
    assert covered(overlap(first, second)) == np.logical_and(covered(first), covered(second)).tolist()
    np.testing.assert_array_equal(overlap(first, EVERYTHING), first)


@given(spans, st.integers(0, 4))
def test_widened_stretches_cover_the_margins_and_stay_apart(stretches, margin):
    wide = widened(stretches, margin)
    assert covered(wide) == covered(stretches, margin)
    assert (np.diff(wide.ravel()) > 0).all()
