"""Inference through the three stages of the stacked ensemble."""

from collections.abc import Sequence

import numpy as np

from classifier.algorithms.data import Text
from classifier.algorithms.protocol import GenrePredictions, TermAttribution
from classifier.algorithms.stacked.features import Vectorizer
from classifier.algorithms.stacked.linear import LinearWeights
from classifier.algorithms.stacked.mlp import Network
from classifier.algorithms.vocabulary import apply_tfidf
from recsite.arrays.logistic import logit
from recsite.arrays.types import Arrays


class StackedClassifier:
    def __init__(self, arrays: Arrays) -> None:
        self.vectorizer = Vectorizer(arrays)
        self.linear_weights = LinearWeights(*(arrays[name] for name in LinearWeights._fields))
        self.network = Network(*(arrays[name] for name in Network._fields))
        self.score_mean, self.score_std = arrays["score_mean"], arrays["score_std"]
        self.calibration_weights, self.calibration_bias = arrays["calibration_weights"], arrays["calibration_bias"]
        self.log_odds_thresholds = logit(arrays["thresholds"])

    def predict_genres(self, texts: Sequence[Text]) -> GenrePredictions:
        features = self.vectorizer.extract_features(texts)
        scores = (self.linear_weights.compute_scores(features) - self.score_mean) / self.score_std
        scores = np.dstack([scores, self.network.predict_logits(scores, features.embeddings)])
        log_odds = (scores * self.calibration_weights).sum(axis=2) + self.calibration_bias
        # Every film has a genre, so the most probable one is assigned even below its threshold.
        is_most_probable = np.arange(log_odds.shape[1]) == log_odds.argmax(axis=1)[:, None]
        return GenrePredictions(log_odds, (log_odds > self.log_odds_thresholds) | is_most_probable)

    def attribute_terms(self, text: Text) -> TermAttribution:
        """Decompose the two standardized unigram scores by term. The embedding's scores have no such decomposition."""
        vocabulary = self.vectorizer.vocabulary
        tfidf = apply_tfidf(vocabulary.count_terms([text.stems]), self.vectorizer.unigram_idf)
        ridge_weights = self.linear_weights.unigram_ridge[tfidf.indices] / self.score_std[:, 0]
        log_odds_weights = self.linear_weights.unigram_log_odds[tfidf.indices] / self.score_std[:, 1]
        contributions = tfidf.data[:, None] * (ridge_weights + log_odds_weights)
        return TermAttribution(vocabulary.get_terms(tfidf.indices), contributions, len(vocabulary))
