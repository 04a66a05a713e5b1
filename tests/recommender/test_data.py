import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.synthetic_data import make_synthetic_data


@given(seed=st.integers(0, 1000))
def test_filtering_ratings_keeps_the_remaining_ones_in_their_rows(seed):
    ratings = make_synthetic_data().ratings
    is_dropped = np.random.default_rng(seed).random(ratings.stars.shape[1]) < 0.3
    filtered = ratings.filter_ratings(~is_dropped[ratings.stars.indices])
    assert (filtered.stars.toarray() == ratings.stars.toarray() * ~is_dropped).all()
