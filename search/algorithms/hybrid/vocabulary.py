"""Integer ids for the catalog's words and terms. Each word's term id is stored, so known words need no stemming."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsite.arrays.serialization import pack_strings, unpack_strings
from recsite.arrays.types import Arrays, Floats, Ints, Mask
from search.algorithms.hybrid.english import FUNCTION_WORDS, convert_to_term, tokenize_text
from search.algorithms.hybrid.spelling import FuzzyIndex

UNKNOWN_TERM = -1
_SEPARATOR = ""


class TokenStream(NamedTuple):
    """One field of every row, concatenated. A separator follows each value, so that no bigram spans two values."""

    word_ids: Ints  # (tokens,)
    rows: Ints  # (tokens,)


class TermMapping(NamedTuple):
    term_count: int
    word_term_ids: Ints  # (words,); UNKNOWN_TERM for the separator
    is_function_word: Mask  # (words,)
    content_term_ids: dict[str, int]  # by alphabetic word that is not a function word, in descending order of count
    arrays: dict[str, NDArray[Any]]  # for `Vocabulary`


class VocabularyBuilder:
    """Assigns word ids at index time. Encode every field before `build_term_mapping`."""

    def __init__(self) -> None:
        self._word_ids: dict[str, int] = defaultdict(count(1).__next__, {_SEPARATOR: 0})
        self._streams: list[TokenStream] = []

    def encode_field(self, values_by_film: Iterable[Sequence[str]]) -> TokenStream:
        """Encode a field that has one row for each film, and count its words."""
        self._streams.append(self.encode_rows(values_by_film))
        return self._streams[-1]

    def encode_rows(self, values_by_row: Iterable[Sequence[str]]) -> TokenStream:
        word_ids: list[int] = []
        row_ends = []
        for values in values_by_row:
            for value in values:
                word_ids += map(self._word_ids.__getitem__, (*tokenize_text(value), _SEPARATOR))
            row_ends.append(len(word_ids))
        rows = np.arange(len(row_ends), dtype=np.int32).repeat(np.diff(row_ends, prepend=0))
        return TokenStream(np.array(word_ids, dtype=np.int32), rows)

    def build_term_mapping(self, film_weights: Floats) -> TermMapping:
        """`film_weights`, shape (films,), weights the occurrences of a word, to rank its spelling corrections."""
        words = list(self._word_ids)
        term_ids: dict[str, int] = {}
        word_term_ids = np.array(
            [term_ids.setdefault(convert_to_term(word), len(term_ids)) if word else UNKNOWN_TERM for word in words]
        )
        word_counts = sum(
            np.bincount(stream.word_ids, film_weights[stream.rows], minlength=len(words)) for stream in self._streams
        )
        arrays = FuzzyIndex.pack_arrays("words", words) | {
            "word_term_ids": word_term_ids,
            "word_counts": np.asarray(word_counts),
            "terms": pack_strings(list(term_ids)),
        }
        is_function_word = np.array([word in FUNCTION_WORDS for word in words])
        content_term_ids = {
            words[word_id]: word_term_ids.item(word_id)
            for word_id in np.argsort(-arrays["word_counts"], kind="stable").tolist()
            if words[word_id].isalpha() and not is_function_word[word_id]
        }
        return TermMapping(len(term_ids), word_term_ids, is_function_word, content_term_ids, arrays)


class Vocabulary:
    def __init__(self, arrays: Arrays) -> None:
        self._words, self._word_counts = FuzzyIndex("words", arrays), arrays["word_counts"]
        self.terms = unpack_strings(arrays["terms"])
        self._id_by_term = {term: term_id for term_id, term in enumerate(self.terms)}
        self._id_by_word: dict[str, int] = dict(zip(self._words.strings, arrays["word_term_ids"].tolist(), strict=True))

    def __contains__(self, word: str) -> bool:
        return word in self._id_by_word

    def get_term_ids(self, words: Sequence[str]) -> list[int]:
        id_by_word = self._id_by_word
        return [
            id_by_word[word] if word in id_by_word else self._id_by_term.get(convert_to_term(word), UNKNOWN_TERM)
            for word in words
        ]

    def find_corrections(self, word: str, *, is_misspelled: bool) -> list[str]:
        """Return the indexed words at the minimum edit distance from `word`, if within the limit, by falling count."""
        distances = self._words.find_matches(word, is_misspelled=is_misspelled) if word.isalpha() else {}
        nearest = [index for index, distance in distances.items() if distance == min(distances.values())]
        return [self._words.strings[index] for index in sorted(nearest, key=lambda index: -self._word_counts[index])]
