"""Multi-label tag prediction by stacking: four linear base models, and a logistic calibration of their scores.

    log odds(film, tag) = bias(tag) + sum over base models of weight(tag, model) x score(film, tag, model)

The base models read the metadata, the words, the sentence embedding and the film's other tags. A film may lack a
description or tags, so each `Evidence` level has its own calibration. All are fitted to out-of-fold scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from classifier.algorithms.stacked.calibration import fit_calibration
from classifier.algorithms.stacked.linear import fit_centered_ridge
from classifier.algorithms.vocabulary import Vocabulary, apply_tfidf, compute_idf
from recsite.arrays.logistic import expit
from recsite.arrays.types import Floats, Mask

FOLD_COUNT = 4
METADATA_L2_PENALTY, WORD_L2_PENALTY, EMBEDDING_L2_PENALTY, TAG_L2_PENALTY = 10.0, 2.0, 2.0, 30.0
MIN_SCORE_STD = 0.001
SCORE_SCALE = 3.0  # raises standardized scores, so that the calibration's penalties bind less


class Evidence(IntEnum):
    """What is known of a film. The value is the number of leading base models that apply."""

    METADATA = 1
    DESCRIPTION = 3
    TAGS = 4


@dataclass(frozen=True)
class TagInputs:
    metadata: Floats  # (films, features): indicators such as genres and decades
    documents: Sequence[Sequence[str]]  # each film's terms
    embeddings: Floats  # (films, dimensions); no dimensions without a sentence encoder
    labels: Mask  # (films, tags)


class Tagger:
    """Fits on construction. `out_of_fold_probabilities`, shape (films, tags), are those of `Evidence.TAGS`."""

    def __init__(self, examples: TagInputs) -> None:
        self._vocabulary = Vocabulary.from_documents(examples.documents)
        self._idf = compute_idf(self._vocabulary.count_terms(examples.documents))
        self._metadata_mean, self._embedding_mean = examples.metadata.mean(axis=0), examples.embeddings.mean(axis=0)
        self._label_mean = examples.labels.mean(axis=0, dtype=np.float32)
        features, targets = self._extract_features(examples), examples.labels.astype(np.float32)
        folds = np.arange(len(targets)) % FOLD_COUNT
        scores = np.empty((*targets.shape, len(features)), np.float32)
        fold_weights = []
        for is_holdout in folds == np.arange(FOLD_COUNT)[:, None]:
            fold_weights.append(_fit_base_models([matrix[~is_holdout] for matrix in features], targets[~is_holdout]))
            scores[is_holdout] = _compute_scores([matrix[is_holdout] for matrix in features], fold_weights[-1])
        self._weights = [np.mean(arrays, axis=0) for arrays in zip(*fold_weights, strict=True)]
        self._score_mean, self._score_std = scores.mean(axis=0), scores.std(axis=0).clip(MIN_SCORE_STD) / SCORE_SCALE
        standardized = (scores - self._score_mean) / self._score_std
        self._has_examples = has_examples = examples.labels.any(axis=0)
        self._calibrations = {
            level: fit_calibration(standardized[:, has_examples, :level], examples.labels[:, has_examples])
            for level in Evidence
        }
        self.out_of_fold_probabilities = self._calibrate_scores(scores, Evidence.TAGS)

    def predict_tags(self, inputs: TagInputs, evidence: Evidence) -> Floats:
        """Return probabilities, shape (films, tags). No tag's probability depends on that tag's own label."""
        features = self._extract_features(inputs)[:evidence]
        return self._calibrate_scores(_compute_scores(features, self._weights[:evidence]), evidence)

    def _extract_features(self, inputs: TagInputs) -> list[Floats | csr_array]:
        return [
            inputs.metadata - self._metadata_mean,
            apply_tfidf(self._vocabulary.count_terms(inputs.documents), self._idf),
            inputs.embeddings - self._embedding_mean,
            inputs.labels - self._label_mean,
        ]

    def _calibrate_scores(self, scores: Floats, evidence: Evidence) -> Floats:
        weights, bias = self._calibrations[evidence]
        standardized = (scores - self._score_mean[:, :evidence]) / self._score_std[:, :evidence]
        log_odds = np.einsum("ftm,tm->ft", standardized[:, self._has_examples], weights.astype(np.float32))
        probabilities = np.zeros(scores.shape[:2], np.float32)
        probabilities[:, self._has_examples] = expit(log_odds + bias.astype(np.float32))
        return probabilities


def _fit_base_models(features: Sequence[Floats | csr_array], targets: Floats) -> list[Floats]:
    """Return each base model's weights, shape (its features, tags)."""
    penalties = METADATA_L2_PENALTY, WORD_L2_PENALTY, EMBEDDING_L2_PENALTY
    weights = [
        fit_centered_ridge(matrix, targets, penalty) for matrix, penalty in zip(features, penalties, strict=False)
    ]
    return [*weights, _regress_on_other_columns(targets - targets.mean(axis=0))]


def _regress_on_other_columns(matrix: Floats) -> Floats:
    """Return the ridge weights with a zero diagonal, in the closed form of EASE (Steck, 2019)."""
    precision = np.linalg.inv(matrix.T @ matrix + TAG_L2_PENALTY * np.eye(matrix.shape[1]))
    weights: Floats = (np.eye(len(precision)) - precision / np.diag(precision)).astype(np.float32)
    return weights


def _compute_scores(features: Sequence[Floats | csr_array], weights: Sequence[Floats]) -> Floats:
    """Return shape (films, tags, base models)."""
    return np.stack([matrix @ array for matrix, array in zip(features, weights, strict=True)], axis=2)
