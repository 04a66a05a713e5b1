"""Matches between a query and the name of a director, an actor or a series.

BM25F cannot rank these: its term frequency saturates, so a surname scores about the same as any mention of the word.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from recsite.arrays.inverted_index import InvertedIndex, build_count_matrix
from recsite.arrays.types import Arrays, Floats, Ints
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM, TermMapping, TokenStream
from search.algorithms.protocol import Document

MAX_NAME_TERMS = 3


class NameField(NamedTuple):
    get_values: Callable[[Document], Sequence[str]]
    last_word_weight: float  # a person is usually searched for by surname
    other_word_weight: float


NAME_FIELDS = (
    NameField(lambda film: film.directors, 1.0, 0.6),
    NameField(lambda film: film.people, 0.7, 0.6),
    NameField(lambda film: (film.series,), 0.8, 0.8),
)


def build_name_index(
    streams: Iterable[TokenStream], term_mapping: TermMapping, document_frequencies: Ints, film_count: int
) -> tuple[Arrays, Floats]:
    """Return the arrays of a `NameIndex`, and each term's name affinity. `streams` is parallel to NAME_FIELDS.

    The affinity is P(term occurs in a film's names | term occurs in the film). A posting's weight is its highest field
    weight times the affinity, so that "love" remains a subject although it is also a surname.
    """
    shape = (term_mapping.term_count, film_count)
    weights = build_count_matrix(np.array([], dtype=np.int32), np.array([], dtype=np.int32), shape)
    for field, stream in zip(NAME_FIELDS, streams, strict=True):
        term_ids = term_mapping.word_term_ids[stream.word_ids]
        is_term = (term_ids != UNKNOWN_TERM) & ~term_mapping.is_function_word[stream.word_ids]
        is_last_word = np.roll(term_ids == UNKNOWN_TERM, -1)
        for mask, weight in ((is_term & is_last_word, field.last_word_weight), (is_term, field.other_word_weight)):
            incidence = build_count_matrix(term_ids[mask], stream.rows[mask], shape)
            incidence.data[:] = weight
            weights = weights.maximum(incidence)
    name_frequencies = np.diff(weights.indptr)
    affinities = (name_frequencies / np.maximum(document_frequencies, 1)).astype(np.float32)
    weights.data *= affinities.repeat(name_frequencies)
    return InvertedIndex.pack("names", weights), affinities


class NameIndex:
    def __init__(self, arrays: Arrays) -> None:
        self._postings = InvertedIndex("names", arrays)

    def score_terms(self, term_ids: Sequence[int]) -> Floats:
        """Return the squared mean weight of `term_ids` in each film's names, in [0, 1], shape (films,)."""
        weights = {term_id: 1 / len(term_ids) for term_id in term_ids if term_id != UNKNOWN_TERM}
        return self._postings.score_query(weights) ** 2
