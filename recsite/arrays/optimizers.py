"""The optimizers that the engines train with."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from recsite.arrays.linalg import divide_or_zero
from recsite.arrays.types import Floats


def fit_ridge_regression(inputs: csr_array | Floats, targets: Floats, ridge: float, steps: int) -> Floats:
    """Solve (X'X + ridge I) W = X'Y by `steps` iterations of conjugate gradients.

    `inputs` is X, (rows, features); `targets` is Y, (rows, outputs); W is (features, outputs). All columns of Y advance
    together, so an iteration is two passes over X. SciPy's solver takes one column at a time.
    """
    residual = inputs.T @ targets
    coefficients: Floats = np.zeros_like(residual)
    direction, squared_norm = residual.copy(), (residual**2).sum(axis=0)
    for _ in range(steps):
        product = inputs.T @ (inputs @ direction) + ridge * direction
        step = divide_or_zero(squared_norm, (direction * product).sum(axis=0))
        coefficients += step * direction
        residual -= step * product
        squared_norm, previous_squared_norm = (residual**2).sum(axis=0), squared_norm
        direction = residual + divide_or_zero(squared_norm, previous_squared_norm) * direction
    return coefficients


class Adam:
    """Adam (Kingma and Ba, 2015) with betas (0.9, 0.99), which updates `parameters` in place.

    The first moment has no bias correction, so the first steps are small.
    """

    def __init__(self, parameters: Sequence[Floats]) -> None:
        self.parameters, self.step_count = parameters, 0
        self.first_moments, self.second_moments = (
            [np.zeros_like(parameter) for parameter in parameters] for _ in range(2)
        )

    def step(self, gradients: Sequence[Floats], learning_rate: float) -> None:
        self.step_count += 1
        for parameter, gradient, first_moment, second_moment in zip(
            self.parameters, gradients, self.first_moments, self.second_moments, strict=True
        ):
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient**2 - second_moment)
            parameter -= learning_rate * first_moment / (np.sqrt(second_moment / (1 - 0.99**self.step_count)) + 1e-8)
