"""Stage 3: calibrate out-of-fold scores into probabilities, and select each genre's decision threshold."""

import numpy as np

from recsite.arrays.logistic import expit
from recsite.arrays.types import Floats, Mask

SHARED_L2_PENALTY = 20.0
PER_GENRE_L2_PENALTY = 150.0
BIAS_L2_PENALTY = 1.0
# For a genre with a low F1, the F1-optimal threshold is a probability of only a few percent.
MIN_THRESHOLD = 0.15


def compute_prior_log_odds(labels: Mask) -> Floats:
    """Return the log odds of each genre's base rate, shape (genres,). Add-one smoothing keeps them finite."""
    log_odds: Floats = np.log((labels.sum(axis=0) + 1) / ((~labels).sum(axis=0) + 1), dtype=np.float32)
    return log_odds


def fit_calibration(scores: Floats, labels: Mask) -> tuple[Floats, Floats]:
    """Return weights (genres, scores) and biases (genres,) that map `scores` (texts, genres, scores) to log odds.

    This is Platt scaling with several inputs and partial pooling: shared weights are fitted to all genres, then an
    L2-regularized deviation to each genre, so a rare genre stays close to the shared weights.
    """
    text_count, genre_count, score_count = scores.shape
    prior = compute_prior_log_odds(labels)
    inputs = np.dstack([scores, np.ones((text_count, genre_count))])
    shared_weights = _fit_logistic_regression(
        inputs.reshape(-1, score_count + 1), labels.ravel(), np.tile(prior, text_count), SHARED_L2_PENALTY
    )
    offsets = prior + inputs @ shared_weights
    deviations = [
        _fit_logistic_regression(inputs[:, genre].copy(), labels[:, genre], offsets[:, genre], PER_GENRE_L2_PENALTY)
        for genre in range(genre_count)
    ]
    weights = shared_weights + deviations
    return weights[:, :-1], weights[:, -1] + prior


def _fit_logistic_regression(inputs: Floats, labels: Mask, offsets: Floats, l2_penalty: float) -> Floats:
    """Return the weights of log odds = offsets + inputs @ weights. The last column of `inputs` is the constant 1.

    scikit-learn's LogisticRegression does not accept offsets.
    """
    from scipy.optimize import minimize  # slow to import, and most commands never train

    penalties = np.append(np.full(inputs.shape[1] - 1, l2_penalty), BIAS_L2_PENALTY)
    signs = np.where(labels, 1.0, -1.0)

    def compute_loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds = offsets + inputs @ weights
        loss = penalties @ weights**2 / 2 + np.logaddexp(0, -signs * log_odds).sum()
        return loss, (expit(log_odds) - labels) @ inputs + penalties * weights

    def compute_hessian(weights: Floats) -> Floats:
        probabilities = expit(offsets + inputs @ weights)
        hessian: Floats = inputs.T * (probabilities * (1 - probabilities)) @ inputs + np.diag(penalties)
        return hessian

    weights: Floats = minimize(
        compute_loss_and_gradient,
        np.zeros(len(penalties)),
        jac=True,
        hess=compute_hessian,
        method="trust-exact",
        tol=0.1,
    ).x
    return weights


def select_thresholds(probabilities: Floats, labels: Mask) -> Floats:
    """Return the probability above which each genre is assigned, shape (genres,).

    For calibrated probabilities the F1-optimal threshold is half of the maximum F1 (Lipton, Elkan and Naryanaswamy,
    2014). The maximum of the F1 curve has a much lower sampling variance than its argmax.
    """
    true_positives = np.take_along_axis(labels, np.argsort(-probabilities, axis=0), axis=0).cumsum(axis=0)
    f1 = 2 * true_positives / (np.arange(1, len(labels) + 1)[:, None] + labels.sum(axis=0))
    thresholds: Floats = np.maximum(f1.max(axis=0) / 2, MIN_THRESHOLD)
    return thresholds
