"""Multinomial naive Bayes with add-one smoothing: one binary classifier per genre.

    P(c | text) is proportional to P(c) * product over the text's terms t of P(t | c)
    P(t | c) = (T(c, t) + 1) / (sum over all terms t' of T(c, t') + vocabulary size)

T(c, t) counts t in the texts of class c, and c is a genre's positive or negative class. Unknown terms are ignored.
Source: Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 13.2.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from classifier.algorithms.data import Examples, Text
from classifier.algorithms.protocol import GenrePredictions, Method, TermAttribution
from classifier.algorithms.vocabulary import Vocabulary
from recsite.arrays.types import Arrays, Floats, Mask
from recsite.text.stemming import extract_classic_terms


def fit_model(examples: Examples) -> Arrays:
    """Return the vocabulary, `prior_log_odds` (genres,) and `log_likelihood_ratios` (terms, genres)."""
    documents = [text.terms for text in examples.texts]
    vocabulary = Vocabulary.from_documents(documents)
    counts, positives, negatives = vocabulary.count_terms(documents), examples.labels, ~examples.labels
    ratios = compute_log_likelihoods(counts, positives) - compute_log_likelihoods(counts, negatives)
    return {
        "vocabulary": vocabulary.to_array(),
        # A class can be empty in a small training split, and an infinite prior could not be stored.
        "prior_log_odds": np.log(positives.sum(axis=0).clip(0.5) / negatives.sum(axis=0).clip(0.5)),
        "log_likelihood_ratios": ratios,
    }


def compute_log_likelihoods(counts: csr_array, class_masks: Mask) -> Floats:
    """Return log P(t | c), shape (terms, classes), from `counts` (texts, terms) and `class_masks` (texts, classes)."""
    smoothed_counts = counts.T @ class_masks.astype(float) + 1
    log_likelihoods: Floats = np.log(smoothed_counts / smoothed_counts.sum(axis=0))
    return log_likelihoods


class NaiveBayesClassifier:
    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary = Vocabulary.from_array(arrays["vocabulary"])
        self.prior_log_odds, self.log_likelihood_ratios = arrays["prior_log_odds"], arrays["log_likelihood_ratios"]

    def predict_genres(self, texts: Sequence[Text]) -> GenrePredictions:
        counts = self.vocabulary.count_terms([text.terms for text in texts])
        log_odds = self.prior_log_odds + counts @ self.log_likelihood_ratios
        return GenrePredictions(log_odds, log_odds > 0)

    def attribute_terms(self, text: Text) -> TermAttribution:
        counts = self.vocabulary.count_terms([text.terms])
        contributions = counts.data[:, None] * self.log_likelihood_ratios[counts.indices]
        return TermAttribution(self.vocabulary.get_terms(counts.indices), contributions, len(self.vocabulary))


METHOD = Method(
    name="naive-bayes",
    label="Naive Bayes",
    summary="The textbook method: it multiplies the odds of each word, so it is often surer than it should be.",
    tokenize=extract_classic_terms,
    fit=fit_model,
    load_model=NaiveBayesClassifier,
)
