"""Predicted stars and their prediction intervals."""

import numpy as np
import pytest

from recommender.algorithms.hybrid.rating_predictor import RatingPredictor
from tests.recommender.hybrid.support import UNRATED_FILMS, fit_hybrid, make_dense_ratings
from tests.support.synthetic_data import FILM_COUNT, make_profile, make_training_data


@pytest.fixture(scope="module")
def holdout_predictions(hybrid_scorer):
    """Rows of true stars, predicted stars, lower bounds and upper bounds, for 60 raters outside the training set."""
    rng, columns = np.random.default_rng(5), []
    stars, is_preferred = make_dense_ratings(360)
    for row, row_is_preferred in zip(stars[300:], is_preferred[300:], strict=True):
        films = rng.permutation(np.flatnonzero(rng.random(FILM_COUNT) < np.where(row_is_preferred, 0.8, 0.16)))
        input_films, holdout_films = films[:-10], films[-10:]
        profile = make_profile(dict(zip(input_films, row[input_films], strict=True)))
        columns.append([row[holdout_films], *hybrid_scorer.fold_in(profile).predict(holdout_films)])
    return np.hstack(columns)


def compute_interval_width(scorer, stars_by_film, film):
    _, low, high = scorer.fold_in(make_profile(stars_by_film)).predict(np.array([film]))
    return high - low


def test_the_rmse_is_close_to_the_noise_of_the_synthetic_data(holdout_predictions):
    true_stars, stars, _, _ = holdout_predictions
    assert np.sqrt(np.mean((true_stars - stars) ** 2)) < 0.65


def test_the_interval_covers_about_80_percent_of_ratings(holdout_predictions):
    true_stars, _, low, high = holdout_predictions
    assert np.mean((low <= true_stars) & (true_stars <= high)) == pytest.approx(0.8, abs=0.06)


def test_the_interval_narrows_with_more_ratings(hybrid_scorer):
    history = dict.fromkeys(range(15), 4) | dict.fromkeys(range(30, 40), 2)
    assert compute_interval_width(hybrid_scorer, history, 45) < compute_interval_width(hybrid_scorer, {}, 45)


def test_a_noisy_rater_has_a_wider_interval(hybrid_scorer):
    constant, noisy = (dict(enumerate(np.resize(stars, 24))) for stars in ([3, 3], [1, 5]))
    assert compute_interval_width(hybrid_scorer, noisy, 26) > 1.3 * compute_interval_width(hybrid_scorer, constant, 26)


def test_a_cold_start_film_is_predicted_from_its_content(hybrid_scorer):
    profile = make_profile({1: 5, 2: 4, 3: 4.5, 31: 2, 32: 1.5})
    horror, musical, _ = hybrid_scorer.fold_in(profile).predict(np.array(UNRATED_FILMS)).stars
    assert horror > musical + 0.5


def test_a_low_rank_matrix_is_recovered():
    rng = np.random.default_rng(6)
    table = np.clip(3 + 0.5 * rng.normal(size=(150, 3)) @ rng.normal(size=(3, 60)), 0.5, 5)
    is_observed = rng.random(table.shape) < 0.5
    data = make_training_data(np.round(2 * table) / 2 * is_observed)
    scorer = fit_hybrid(data)
    profiles = map(data.ratings.get_profile, range(150))
    predicted = np.array([scorer.fold_in(profile).predict(np.arange(60)).stars for profile in profiles])
    assert np.sqrt(np.mean((predicted - table)[~is_observed] ** 2)) < 0.3 * table.std()


def test_the_leave_one_out_shift_approximates_an_exact_fold_in(hybrid_scorer):
    model, profile = hybrid_scorer.model, make_profile({1: 5, 2: 4, 3: 4.5, 31: 2, 32: 4, 70: 3})
    full, reduced = RatingPredictor(model, profile), RatingPredictor(model, profile.select_ratings(np.arange(1, 6)))
    shift = full.estimate_leave_one_out_shifts(profile.films[:1], profile.stars[:1])[0]
    expected = reduced.predict_mean(slice(None)) - full.predict_mean(slice(None))
    assert np.abs(model["film_mean"][:, :-1] @ shift[:-1] + shift[-1] - expected).max() < 0.2 * np.abs(expected).max()
