"""Feature extraction: unigram tf-idf, bigram tf-idf and the sentence embedding."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from classifier.algorithms.data import Text
from classifier.algorithms.vocabulary import UNKNOWN_COLUMN, Vocabulary, apply_tfidf, build_count_matrix, compute_idf
from recsite.arrays.topk import find_indices
from recsite.arrays.types import Arrays, Floats, Ints, Mask


class FeatureMatrices(NamedTuple):
    unigrams: csr_array  # (texts, terms)
    bigrams: csr_array  # (texts, bigrams)
    embeddings: Floats  # (texts, dimensions), centered

    def select_rows(self, mask: Mask) -> Self:
        return type(self)(*(matrix[mask] for matrix in self))


def fit_vectorizer(texts: Sequence[Text]) -> Arrays:
    """Return the arrays of a `Vectorizer`."""
    documents = [text.stems for text in texts]
    vocabulary = Vocabulary.from_documents(documents)
    rows, columns = vocabulary.encode_documents(documents)
    bigram_rows, keys = _encode_bigrams(rows, columns, len(vocabulary))
    bigram_keys, occurrence_counts = np.unique(keys, return_counts=True)
    bigram_keys = bigram_keys[occurrence_counts > 1]  # most bigrams occur once, and do not generalize
    bigram_columns = find_indices(bigram_keys, keys)
    return {
        "vocabulary": vocabulary.to_array(),
        "bigram_keys": bigram_keys,
        "unigram_idf": compute_idf(build_count_matrix(rows, columns, (len(texts), len(vocabulary)))),
        "bigram_idf": compute_idf(build_count_matrix(bigram_rows, bigram_columns, (len(texts), len(bigram_keys)))),
        "mean_embedding": np.mean([text.embedding for text in texts], axis=0),
    }


class Vectorizer:
    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary = Vocabulary.from_array(arrays["vocabulary"])
        self.bigram_keys, self.mean_embedding = arrays["bigram_keys"], arrays["mean_embedding"]
        self.unigram_idf, self.bigram_idf = arrays["unigram_idf"], arrays["bigram_idf"]

    def extract_features(self, texts: Sequence[Text]) -> FeatureMatrices:
        rows, columns = self.vocabulary.encode_documents([text.stems for text in texts])
        bigram_rows, keys = _encode_bigrams(rows, columns, len(self.vocabulary))
        unigram_counts = build_count_matrix(rows, columns, (len(texts), len(self.vocabulary)))
        bigram_counts = build_count_matrix(
            bigram_rows, find_indices(self.bigram_keys, keys), (len(texts), len(self.bigram_keys))
        )
        return FeatureMatrices(
            apply_tfidf(unigram_counts, self.unigram_idf),
            apply_tfidf(bigram_counts, self.bigram_idf),
            np.array([text.embedding for text in texts]) - self.mean_embedding,
        )


def _encode_bigrams(rows: Ints, columns: Ints, vocabulary_size: int) -> tuple[Ints, Ints]:
    """Return the row and the key, first * vocabulary_size + second, of each pair of adjacent known terms in a text."""
    first, second = columns[:-1], columns[1:]
    is_bigram = (rows[:-1] == rows[1:]) & (first != UNKNOWN_COLUMN) & (second != UNKNOWN_COLUMN)
    return rows[1:][is_bigram], (first * vocabulary_size + second)[is_bigram]
