"""Stage 1: five linear base models per genre. Their errors differ, so the ensemble is more accurate than any one."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from classifier.algorithms.stacked.features import FeatureMatrices
from recsite.arrays.optimizers import fit_ridge_regression
from recsite.arrays.types import Floats, Mask

UNIGRAM_L2_PENALTY = 2.0
EMBEDDING_L2_PENALTY = 5.0
RIDGE_ITERATION_COUNT = 8
SMOOTHING = 1.0


class LinearWeights(NamedTuple):
    """Each array has shape (columns of its feature matrix, genres)."""

    unigram_ridge: Floats
    unigram_log_odds: Floats
    bigram_log_odds: Floats
    embedding_ridge: Floats
    genre_name_similarity: Floats  # zero-shot, so it helps most where labels are few

    def compute_scores(self, features: FeatureMatrices) -> Floats:
        """Return the base models' scores, shape (texts, genres, 5)."""
        inputs = (features.unigrams, features.unigrams, features.bigrams, features.embeddings, features.embeddings)
        return np.stack([matrix @ weights for matrix, weights in zip(inputs, self, strict=True)], axis=2)


def fit_linear_weights(features: FeatureMatrices, labels: Mask, genre_embeddings: Floats) -> LinearWeights:
    targets = labels.astype(np.float32)
    return LinearWeights(
        fit_centered_ridge(features.unigrams, targets, UNIGRAM_L2_PENALTY),
        compute_log_odds_ratios(features.unigrams, targets),
        compute_log_odds_ratios(features.bigrams, targets),
        fit_centered_ridge(features.embeddings, targets, EMBEDDING_L2_PENALTY),
        (genre_embeddings - genre_embeddings.mean(axis=0)).T,
    )


def compute_log_odds_ratios(inputs: csr_array, targets: Floats) -> Floats:
    """Return the smoothed log odds ratio of each column of `inputs` for each genre, shape (columns, genres).

        log((g + a p) / (s - g + a (1 - p))) - log(p / (1 - p))

    p is the genre's base rate, s the column's sum, and g its sum over the genre's texts. a is SMOOTHING, which shrinks
    the weight of a rare term toward zero.
    """
    base_rates = (targets.sum(axis=0) + 1) / (len(targets) + 2)
    positive_sums, negative_sums = inputs.T @ targets, inputs.T @ (1 - targets)
    weights: Floats = np.log((positive_sums / base_rates + SMOOTHING) / (negative_sums / (1 - base_rates) + SMOOTHING))
    return weights


def fit_centered_ridge(inputs: csr_array | Floats, targets: Floats, l2_penalty: float) -> Floats:
    return fit_ridge_regression(inputs, targets - targets.mean(axis=0), l2_penalty, RIDGE_ITERATION_COUNT)
