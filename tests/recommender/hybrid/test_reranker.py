import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from recommender.algorithms.hybrid.reranker import CALIBRATION_LOSS_WEIGHT, compute_gradients, predict_ensemble


def test_gradients_match_finite_differences_of_the_loss():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), (6, 1)]]
    features, gains = rng.normal(size=(2, 6, 3)), rng.random((2, 7))

    def compute_loss():
        scores = predict_ensemble([layer[None] for layer in layers], features.reshape(-1, 3)).reshape(2, 6)
        log_probabilities = log_softmax(np.column_stack([logsumexp(scores, axis=1), np.zeros(2)]), axis=1)
        calibration = gains[:, :-1].sum(axis=1) @ log_probabilities[:, 0] + gains[:, -1] @ log_probabilities[:, 1]
        return -(gains[:, :-1] * log_softmax(scores, axis=1)).sum() - CALIBRATION_LOSS_WEIGHT * calibration

    for layer, gradient in zip(layers, compute_gradients(layers, features, gains), strict=True):
        for index in np.ndindex(layer.shape):
            loss_before = compute_loss()
            layer[index] += 1e-7
            assert (compute_loss() - loss_before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)
