import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from recsite.arrays.optimizers import Adam, fit_ridge_regression


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_the_ridge_regression_agrees_with_scikit_learn(layout):
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(40, 8)), rng.normal(size=(40, 3))
    targets[:, 0] = 0  # solved before the first step, which must not divide by zero
    expected = Ridge(2, fit_intercept=False).fit(inputs, targets).coef_.T
    assert fit_ridge_regression(layout(inputs), targets, 2, steps=15) == pytest.approx(expected)


def test_adam_minimizes_an_ill_conditioned_quadratic():
    parameters, minimum, curvature = np.zeros(3), np.array([1, -2, 0.5]), np.array([1e-3, 1, 1e3])
    adam = Adam([parameters])
    for step in range(500):
        adam.step([curvature * (parameters - minimum)], 0.05 * (1 - step / 500))
    assert parameters == pytest.approx(minimum, abs=1e-3)
