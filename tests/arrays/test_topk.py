import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recsite.arrays.topk import MISSING, find_indices, select_top_k

numbers = st.lists(st.integers(-5, 30))


@given(st.integers(0, 2000), st.integers(0, 30), st.none() | st.floats(0, 1), st.integers(0, 99))
def test_the_highest_scores_are_those_of_a_full_sort(size, limit, share, seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(-20, 40, size).astype(np.float32)
    allowed = None if share is None else rng.random(size) < share
    passing = scores > 0 if allowed is None else allowed
    expected = [row for row in np.argsort(-scores, kind="stable") if passing[row]][:limit]
    assert select_top_k(scores, limit, allowed).tolist() == expected


@given(numbers, numbers)
def test_indices_equal_those_of_a_linear_search(sorted_values, queries):
    sorted_values = sorted(set(sorted_values))
    expected = [sorted_values.index(number) if number in sorted_values else MISSING for number in queries]
    assert find_indices(np.array(sorted_values, int), queries).tolist() == expected
