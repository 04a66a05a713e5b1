import numpy as np

from recommender.algorithms.validation import is_clearly_worse


def draw_ndcgs(rng, hit_probability):
    return (0.2 * (rng.random(100) < hit_probability)).tolist()


def test_an_equally_good_model_is_rarely_rejected_where_hits_are_few():
    rng = np.random.default_rng(0)
    assert sum(is_clearly_worse(draw_ndcgs(rng, 0.08), draw_ndcgs(rng, 0.08)) for _ in range(500)) <= 5


def test_a_model_with_almost_no_hits_is_always_rejected():
    rng = np.random.default_rng(0)
    assert all(is_clearly_worse(draw_ndcgs(rng, 0.01), draw_ndcgs(rng, 0.4)) for _ in range(500))
