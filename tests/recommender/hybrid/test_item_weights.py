import numpy as np
import pytest

from recommender.algorithms.hybrid import item_weights
from recommender.algorithms.hybrid.features import TRANSITION_CHANNEL
from recommender.algorithms.hybrid.item_weights import RIDGE, RIDGE_PER_RATER, fit_item_weights
from tests.recommender.hybrid.support import make_dated_data
from tests.support.synthetic_data import make_synthetic_data, run_serially


def test_without_timestamps_each_ease_column_is_a_ridge_regression_on_the_other_films():
    ratings = make_synthetic_data().ratings
    model = fit_item_weights(ratings, run_serially)
    rated = (ratings.stars[:, model["head_films"]].toarray() > 0).astype(float)
    rated *= (100 / (rated.sum(axis=1, keepdims=True) + 10)) ** 0.25
    gram = rated[:, 1:].T @ rated[:, 1:]
    regularized = gram + np.diag(RIDGE + RIDGE_PER_RATER * gram.diagonal())
    expected = np.linalg.solve(regularized, rated[:, 1:].T @ rated[:, 0])
    assert model["item_weights"][0, 1:-1, 0] == pytest.approx(expected, abs=1e-5)


def test_transition_probabilities_follow_the_rating_order():
    model = fit_item_weights(make_dated_data(30, densities=(1, 0)).ratings, run_serially)
    transitions, (first, second, tenth) = model["item_weights"][TRANSITION_CHANNEL], model["head_indices"][[0, 1, 9]]
    assert transitions[first, second] > transitions[first, tenth] > transitions[second, first] == 0


def test_a_bulk_import_with_one_timestamp_adds_no_transitions():
    ratings = make_dated_data(30, densities=(1, 0)).ratings
    ratings.timestamps[:] = 10**9
    assert not fit_item_weights(ratings, run_serially)["item_weights"][TRANSITION_CHANNEL].any()


def test_like_probabilities_are_the_weighted_fractions_of_the_raters(monkeypatch):
    monkeypatch.setattr(item_weights, "FILMS_PER_BAND", 16)
    ratings = make_synthetic_data().ratings
    model = fit_item_weights(ratings, run_serially)
    stars = ratings.stars[:, model["head_films"]].toarray()
    weighted = (stars > 0) * 100 / ((stars > 0).sum(axis=1, keepdims=True) + 10)
    expected = weighted.T @ (stars >= 4) / (weighted.sum(axis=0)[:, None] + item_weights.LIKE_DAMPING)
    assert model["item_weights"][1, :-1, :-1] == pytest.approx(expected, abs=1e-5)


def test_the_matrices_do_not_depend_on_the_band_and_block_sizes(monkeypatch):
    ratings = make_dated_data(60).ratings
    expected = fit_item_weights(ratings, run_serially)["item_weights"]
    monkeypatch.setattr(item_weights, "FILMS_PER_BAND", 16)
    monkeypatch.setattr(item_weights, "FILMS_PER_BLOCK", 5)
    assert fit_item_weights(ratings, run_serially)["item_weights"] == pytest.approx(expected, abs=1e-5)
