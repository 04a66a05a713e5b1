import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.history_weights import WeightedHistory


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 10), st.integers(0, 4)), min_size=1, max_size=18), st.data())
def test_leave_one_out_weights_equal_those_of_the_shorter_history(ratings, data):
    half_stars, timestamps = np.array(ratings).T
    profile = RatingProfile(np.arange(len(ratings)), half_stars / 2, timestamps)
    history, removed_index = WeightedHistory(profile), data.draw(st.integers(0, len(ratings) - 1))
    actual = np.delete(history.compute_leave_one_out_weights(np.array([removed_index]))[0], removed_index, axis=1)
    expected = WeightedHistory(profile.select_ratings(profile.films != history.films[removed_index])).weights
    assert actual == pytest.approx(expected, abs=1e-6)
