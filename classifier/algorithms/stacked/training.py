"""Fit the three stages by stacking: each stage is trained on the out-of-fold predictions of the previous one.

Stages 1 and 2 are fitted once per fold, and the model is the mean of those fits. Every text therefore trains the model,
and every text has an out-of-fold prediction for calibration and threshold selection.
"""

from collections.abc import Sequence

import numpy as np

from classifier.algorithms.data import Examples, Text, assign_folds
from classifier.algorithms.stacked.calibration import fit_calibration, select_thresholds
from classifier.algorithms.stacked.features import FeatureMatrices, Vectorizer, fit_vectorizer
from classifier.algorithms.stacked.linear import LinearWeights, fit_linear_weights
from classifier.algorithms.stacked.mlp import Network, average_networks, fit_network
from recsite.arrays.logistic import expit
from recsite.arrays.types import Arrays, Floats, Mask

FOLD_COUNT = 5
MIN_EXCERPT_WORDS, MAX_EXCERPT_WORDS = 15, 200
MAX_UNCROPPED_WORDS = 100
# Standardization must not amplify a score that is almost constant in training.
MIN_SCORE_STD = 0.01


def fit_model(examples: Examples) -> Arrays:
    rng = np.random.default_rng(0)
    folds = assign_folds(examples.texts, FOLD_COUNT)
    vectorizer_arrays = fit_vectorizer(examples.texts)
    vectorizer = Vectorizer(vectorizer_arrays)
    excerpt_features = vectorizer.extract_features([_sample_excerpt(text, rng) for text in examples.texts])
    linear_weights, scores = _cross_fit_linear_weights(
        examples, vectorizer.extract_features(examples.texts), excerpt_features, folds
    )

    score_mean, score_std = scores.mean(axis=0), scores.std(axis=0).clip(MIN_SCORE_STD)
    scores = (scores - score_mean) / score_std
    network, logits = _cross_fit_network(scores, excerpt_features.embeddings, examples.labels, folds, rng)

    scores = np.dstack([scores, logits])
    calibration_weights, calibration_bias = fit_calibration(scores, examples.labels)
    probabilities = expit((scores * calibration_weights).sum(axis=2) + calibration_bias)
    return {
        **vectorizer_arrays,
        **linear_weights._asdict(),
        **network._asdict(),
        "score_mean": score_mean,
        "score_std": score_std,
        "calibration_weights": calibration_weights,
        "calibration_bias": calibration_bias,
        "thresholds": select_thresholds(probabilities, examples.labels),
    }


def _sample_excerpt(text: Text, rng: np.random.Generator) -> Text:
    """Crop the stems of a long text to a log-uniform length, so that stages 2 and 3 are calibrated for short inputs."""
    if len(text.stems) <= MAX_UNCROPPED_WORDS:
        return text
    length = int(MIN_EXCERPT_WORDS * (MAX_EXCERPT_WORDS / MIN_EXCERPT_WORDS) ** rng.random())
    start = rng.integers(max(1, len(text.stems) - length))
    return text._replace(stems=text.stems[start : start + length])


def _cross_fit_linear_weights(
    examples: Examples, full_features: FeatureMatrices, excerpt_features: FeatureMatrices, folds: Sequence[Mask]
) -> tuple[LinearWeights, Floats]:
    """Return the mean weights over the folds, and the excerpts' out-of-fold scores, shape (texts, genres, scores)."""
    fold_weights = [
        fit_linear_weights(full_features.select_rows(~fold), examples.labels[~fold], examples.genre_embeddings)
        for fold in folds
    ]
    fold_scores = [
        weights.compute_scores(excerpt_features.select_rows(fold))
        for weights, fold in zip(fold_weights, folds, strict=True)
    ]
    mean_weights = LinearWeights(*(np.mean(arrays, axis=0) for arrays in zip(*fold_weights, strict=True)))
    return mean_weights, _merge_folds(fold_scores, folds)


def _cross_fit_network(
    scores: Floats, embeddings: Floats, labels: Mask, folds: Sequence[Mask], rng: np.random.Generator
) -> tuple[Network, Floats]:
    """Return the mean network over the folds, and the out-of-fold logits, shape (texts, genres)."""
    networks = [fit_network(scores[~fold], embeddings[~fold], labels[~fold], rng) for fold in folds]
    fold_logits = [
        network.predict_logits(scores[fold], embeddings[fold]) for network, fold in zip(networks, folds, strict=True)
    ]
    return average_networks(networks), _merge_folds(fold_logits, folds)


def _merge_folds(fold_rows: Sequence[Floats], folds: Sequence[Mask]) -> Floats:
    """Concatenate `fold_rows` and restore the original order of the texts."""
    return np.concatenate(fold_rows)[np.concatenate([np.flatnonzero(fold) for fold in folds]).argsort()]
