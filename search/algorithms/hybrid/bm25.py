"""BM25F (Robertson, Zaragoza and Taylor, 2004) over unigrams and bigrams.

    tf     = sum over fields of  weight x count / (1 - b + b x length / mean length)
    weight = ln(1 + (N - df + 0.5) / (df + 0.5)) x tf / (tf + K1)

The weights are precomputed, so a query only sums postings.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recsite.arrays.inverted_index import InvertedIndex, build_count_matrix
from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Arrays, Floats, Ints
from search.algorithms.hybrid.english import GENRE_SYNONYMS
from search.algorithms.hybrid.expansion import build_compound_matrix, build_synonym_matrix
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM, TermMapping, TokenStream
from search.algorithms.protocol import Document


class Field(NamedTuple):
    get_values: Callable[[Document], Sequence[str]]
    weight: float
    b: float  # the strength of length normalization, in [0, 1]
    compound_weight: float = 0  # of the parts of a compound word, relative to `weight`
    synonym_weight: float = 0  # likewise, of the synonyms of a word


FIELDS = (
    Field(lambda film: (film.title,), 1.5, 0.3, compound_weight=0.7),
    Field(lambda film: (*film.alternate_titles, film.series), 0.7, 0.3),
    Field(lambda film: (film.description,), 1.0, 0.55, compound_weight=0.7, synonym_weight=0.6),
    Field(lambda film: film.people, 1.0, 0.3),
    Field(lambda film: (*film.keywords, *film.tags), 1.2, 0.3),
    Field(lambda film: [name for genre in film.genres for name in (genre, *GENRE_SYNONYMS.get(genre, ()))], 1.0, 0),
)
K1 = 0.7
BIGRAM_WEIGHT = 0.2
# A query term's weight is (sum over its positions of 1 / (1 + POSITION_DECAY x position)) ** QUERY_TF_EXPONENT.
# Earlier terms weigh more because queries tend to start with their main subject.
QUERY_TF_EXPONENT, POSITION_DECAY = 0.6, 0.02


def build_bm25_index(streams: Sequence[TokenStream], term_mapping: TermMapping, film_count: int) -> Arrays:
    """Return the arrays of a `Bm25Index`. `streams` is parallel to FIELDS; bigram ids follow the term ids."""
    field_occurrences = [_extract_occurrences(stream, term_mapping) for stream in streams]
    bigram_keys = np.sort(np.concatenate([occurrences.bigram_keys for occurrences in field_occurrences]))
    bigram_keys = bigram_keys[np.diff(bigram_keys, prepend=-1) > 0]
    shape = (term_mapping.term_count + len(bigram_keys), film_count)
    field_tfs = []
    for field, occurrences in zip(FIELDS, field_occurrences, strict=True):
        bigram_ids = term_mapping.term_count + bigram_keys.searchsorted(occurrences.bigram_keys)
        counts = build_count_matrix(
            np.concatenate([occurrences.term_ids, bigram_ids]),
            np.concatenate([occurrences.term_rows, occurrences.bigram_rows]),
            shape,
        )
        lengths = np.bincount(occurrences.term_rows, minlength=film_count)
        mean_length = lengths.sum() / max(int(np.count_nonzero(lengths)), 1)
        counts.data *= field.weight / (1 - field.b + field.b * lengths[counts.indices] / mean_length)
        field_tfs.append(counts)
    tf = sum(field_tfs[1:], field_tfs[0])
    compounds = build_compound_matrix(term_mapping.content_term_ids, np.diff(tf.indptr))
    synonyms = build_synonym_matrix(term_mapping.content_term_ids, shape[0])
    for field, field_tf in zip(FIELDS, field_tfs, strict=True):
        if field.compound_weight or field.synonym_weight:
            expansion = field.compound_weight * compounds + field.synonym_weight * synonyms
            expansion.eliminate_zeros()
            tf += expansion @ field_tf
    df = np.diff(tf.indptr)
    idf = np.log1p((film_count - df + 0.5) / (df + 0.5))
    tf.data = idf.repeat(df) * tf.data / (tf.data + K1)
    return InvertedIndex.pack("bm25", tf) | {
        "bm25_bigram_keys": bigram_keys,
        "bm25_idf": idf[: term_mapping.term_count],
    }


class _Occurrences(NamedTuple):
    term_ids: Ints
    term_rows: Ints
    bigram_keys: Ints  # first term id x term count + second term id
    bigram_rows: Ints


def _extract_occurrences(stream: TokenStream, term_mapping: TermMapping) -> _Occurrences:
    keep = ~term_mapping.is_function_word[stream.word_ids]
    term_ids, rows = term_mapping.word_term_ids[stream.word_ids[keep]], stream.rows[keep]
    is_term = term_ids != UNKNOWN_TERM
    is_bigram = is_term[:-1] & is_term[1:]
    bigram_keys = (term_ids[:-1] * term_mapping.term_count + term_ids[1:])[is_bigram]
    return _Occurrences(term_ids[is_term], rows[is_term], bigram_keys, rows[:-1][is_bigram])


class Bm25Index:
    def __init__(self, arrays: Arrays) -> None:
        self._postings, self._bigram_keys = InvertedIndex("bm25", arrays), arrays["bm25_bigram_keys"]
        self._idf = arrays["bm25_idf"]
        self._term_count = len(self._idf)

    def score_terms(self, term_ids: list[int], idf_exponent: float = 0) -> Floats:
        """Return each film's score, shape (films,). `term_ids` is in query order, without function words.

        Each query term is weighted by idf ** `idf_exponent`, in addition to the idf in its postings.
        """
        query_tf: dict[int, float] = {}
        for position, term_id in enumerate(term_ids):
            if term_id != UNKNOWN_TERM:
                query_tf[term_id] = query_tf.get(term_id, 0) + 1 / (1 + POSITION_DECAY * position)
        weights = {term_id: tf**QUERY_TF_EXPONENT for term_id, tf in query_tf.items()}
        if idf_exponent:
            weights = {term_id: weight * self._idf.item(term_id) ** idf_exponent for term_id, weight in weights.items()}
        return self._postings.score_query(weights | self._compute_bigram_weights(term_ids, weights))

    def count_indexed_bigrams(self, term_ids: list[int]) -> int:
        """Return how many distinct bigrams of `term_ids` occur in at least one film."""
        return len(self._compute_bigram_weights(term_ids, dict.fromkeys(term_ids, 1)))

    def _compute_bigram_weights(self, term_ids: list[int], term_weights: dict[int, float]) -> dict[int, float]:
        weights_by_key = {
            first * self._term_count + second: BIGRAM_WEIGHT * min(term_weights[first], term_weights[second])
            for first, second in pairwise(term_ids)
            if first != UNKNOWN_TERM != second
        }
        indices = find_indices(self._bigram_keys, list(weights_by_key)).tolist()
        return {
            self._term_count + index: weight
            for index, weight in zip(indices, weights_by_key.values(), strict=True)
            if index != MISSING
        }
