"""Title lookup in three ways: full match (exact or fuzzy), term overlap, and prefix match from any word boundary."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from recsite.arrays.inverted_index import InvertedIndex, build_count_matrix
from recsite.arrays.serialization import pack_strings, unpack_strings
from recsite.arrays.types import Arrays, Floats, Ints, Mask
from search.algorithms.hybrid.english import ARTICLES, build_relaxed_key, tokenize_text
from search.algorithms.hybrid.spelling import FuzzyIndex
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM, TermMapping, TokenStream
from search.algorithms.protocol import Document

# A prefix match compares only this many bytes.
MAX_PREFIX_BYTES = 31
# The strength, in [0, 1], of the penalty for title terms that the query lacks.
TITLE_COVERAGE_EXPONENT = 0.3
MIN_QUERY_COVERAGE = 0.35


def list_titles(documents: Sequence[Document]) -> list[tuple[str, int]]:
    """Return (title, film row) pairs, indexed by title id. Main titles come first, so their id equals their row."""
    alternate_titles = [(title, row) for row, film in enumerate(documents) for title in film.alternate_titles]
    return [(film.title, row) for row, film in enumerate(documents)] + alternate_titles


def build_strict_key(title: str) -> str:
    """Return the normalized letters and digits of `title`. A title with none, such as "$", is its own key."""
    return "".join(tokenize_text(title)) or title.strip()


def build_title_index(
    titles: list[tuple[str, int]], stream: TokenStream, term_mapping: TermMapping, document_frequencies: Ints
) -> Arrays:
    """Return the arrays of a `TitleIndex`. `document_frequencies`, shape (terms,), counts films over all fields."""
    texts = [text for text, _ in titles]
    tokenized_titles = [tokenize_text(text) for text in texts]
    keys = [*map(build_strict_key, texts), *map(build_relaxed_key, tokenized_titles)]
    return {
        "titles": pack_strings(texts),
        "title_film_rows": np.array([row for _, row in titles]),
        **FuzzyIndex.pack_arrays("title_keys", keys),
        **_build_term_index(stream, term_mapping, len(texts), document_frequencies),
        **_build_suffix_array(tokenized_titles),
    }


def _build_term_index(
    stream: TokenStream, term_mapping: TermMapping, title_count: int, document_frequencies: Ints
) -> Arrays:
    term_ids = term_mapping.word_term_ids[stream.word_ids]
    is_term = term_ids != UNKNOWN_TERM
    incidence = build_count_matrix(term_ids[is_term], stream.rows[is_term], (term_mapping.term_count, title_count))
    incidence.data[:] = 1
    # The appended entries are those of UNKNOWN_TERM, which is index -1.
    title_frequencies = np.append(np.diff(incidence.indptr), 0)
    idf = np.log1p(title_count / (title_frequencies + 1))
    term_affinities = np.minimum((title_frequencies + 0.5) / (np.append(document_frequencies, 0) + 1), 1)
    return InvertedIndex.pack("title_terms", incidence) | {
        "title_idf": idf,
        "title_idf_sums": (incidence.T @ idf[:-1]).astype(np.float32),
        "title_term_affinities": term_affinities,
    }


def _build_suffix_array(tokenized_titles: list[list[str]]) -> Arrays:
    """Return the sorted title suffixes that start at a word boundary, without spaces, cut to MAX_PREFIX_BYTES.

    Bit n of `suffix_boundaries` is set if a word ends n bytes into the suffix.
    """
    suffixes, boundary_masks, title_ids, at_title_start = [], [], [], []
    for title_id, words in enumerate(tokenized_titles):
        encoded_words = [word.encode() for word in words]
        joined, offsets = b"".join(encoded_words), [0, *accumulate(map(len, encoded_words))]
        boundaries = sum(1 << offset for offset in offsets)
        for word_index, offset in enumerate(offsets[:-1]):
            suffixes.append(joined[offset : offset + MAX_PREFIX_BYTES])
            boundary_masks.append(boundaries >> offset & (2 << MAX_PREFIX_BYTES) - 1)
            title_ids.append(title_id)
            at_title_start.append(word_index == 0 or (word_index == 1 and words[0] in ARTICLES))
    columns = {
        "suffixes": np.array(suffixes, dtype=f"S{MAX_PREFIX_BYTES + 1}"),
        "suffix_boundaries": np.array(boundary_masks, dtype=np.uint32),
        "suffix_title_ids": np.array(title_ids, dtype=np.int32),
        "suffix_at_title_start": np.array(at_title_start, dtype=bool),
    }
    order = columns["suffixes"].argsort(kind="stable")
    return {name: column[order] for name, column in columns.items()}


class PrefixMatches(NamedTuple):
    title_ids: Ints
    ends_at_boundary: Mask  # the match ends at the end of a word
    at_title_start: Mask  # at most an article precedes the match


class FullMatch(NamedTuple):
    title_id: int
    edit_distance: int
    is_strict: bool  # the query's strict key matched the title's strict key


class TitleIndex:
    """`texts`, `film_rows` and `idf_sums` are indexed by title id."""

    def __init__(self, arrays: Arrays) -> None:
        self.texts, self.film_rows = unpack_strings(arrays["titles"]), arrays["title_film_rows"]
        self._keys, self._postings = FuzzyIndex("title_keys", arrays), InvertedIndex("title_terms", arrays)
        self._idf, self.idf_sums = arrays["title_idf"], arrays["title_idf_sums"]
        self._term_affinities = arrays["title_term_affinities"]
        self._suffixes, self._suffix_boundaries = arrays["suffixes"], arrays["suffix_boundaries"]
        self._suffix_title_ids, self._at_title_start = arrays["suffix_title_ids"], arrays["suffix_at_title_start"]

    def find_full_matches(self, text: str, *, is_misspelled: bool = False) -> list[FullMatch]:
        """Return the titles whose strict or relaxed key is within the maximum edit distance of a key of `text`."""
        query_key, title_count = build_strict_key(text), len(self.texts)
        # `_keys` has every title's strict key, followed by every title's relaxed key.
        return [
            FullMatch(index % title_count, edit_distance, key == query_key and index < title_count)
            for key in {query_key, build_relaxed_key(tokenize_text(text))} - {""}
            for index, edit_distance in self._keys.find_matches(key, is_misspelled=is_misspelled).items()
        ]

    def get_title_affinity(self, term_ids: Sequence[int]) -> float:
        """Return the maximum over `term_ids` of P(term occurs in a film's title | term occurs in the film)."""
        return float(max(map(self._term_affinities.item, term_ids), default=1))

    def compute_overlap(self, term_ids: Sequence[int]) -> tuple[Ints, Floats]:
        """Return the ids of the titles whose query coverage exceeds MIN_QUERY_COVERAGE, and their overlap in [0, 1].

        query coverage = shared idf / the query's idf
        overlap = query coverage x (shared idf / the title's idf) ** TITLE_COVERAGE_EXPONENT
        """
        idf = {term_id: self._idf.item(term_id) for term_id in term_ids}
        known_idf = {term_id: weight for term_id, weight in idf.items() if term_id != UNKNOWN_TERM}
        shared_idf, query_idf = self._postings.score_query(known_idf), sum(idf.values())
        title_ids = (shared_idf > MIN_QUERY_COVERAGE * query_idf).nonzero()[0]
        title_coverage = shared_idf[title_ids] / self.idf_sums[title_ids]
        return title_ids, shared_idf[title_ids] / query_idf * title_coverage**TITLE_COVERAGE_EXPONENT

    def find_prefix_matches(self, words: Sequence[str]) -> PrefixMatches:
        """Return the titles with a suffix that starts with the concatenated `words`: "spiderm" finds "Spider-Man 2"."""
        joined = "".join(words).encode()
        prefix = joined[:MAX_PREFIX_BYTES]
        span = slice(*self._suffixes.searchsorted([prefix, prefix + b"\xff"])) if prefix else slice(0)
        ends_at_boundary = (self._suffix_boundaries[span] >> len(prefix) & 1).astype(bool) & (prefix == joined)
        return PrefixMatches(self._suffix_title_ids[span], ends_at_boundary, self._at_title_start[span])
