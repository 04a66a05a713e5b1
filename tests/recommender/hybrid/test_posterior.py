import numpy as np
import pytest
from sklearn.linear_model import Ridge

from recommender.algorithms.hybrid.posterior import (
    RANK,
    WIDTH,
    Posterior,
    build_regressors,
    compute_moments,
    solve_posterior,
)


def test_with_zero_film_variance_the_rater_posterior_mean_is_a_ridge_regression():
    rng = np.random.default_rng(0)
    films, centered_stars = rng.normal(size=(50, WIDTH)), rng.normal(size=50)
    moments = compute_moments(build_regressors(Posterior(films, 0 * films, np.ones(50)))[None], centered_stars)
    mean, _, _ = solve_posterior(moments, np.zeros((1, WIDTH)), 3 * np.eye(WIDTH), np.array([2.0]))
    inputs = np.column_stack([films[:, :RANK], np.ones(50)])
    assert mean[0] == pytest.approx(Ridge(1.5, fit_intercept=False).fit(inputs, centered_stars - films[:, RANK]).coef_)
