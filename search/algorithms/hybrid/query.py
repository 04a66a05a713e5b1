"""Query parsing: tokenization, spelling correction, content terms and year ranges."""

from typing import NamedTuple

from recsite.text.encoder import SentenceEncoder
from search.algorithms.hybrid.bm25 import Bm25Index
from search.algorithms.hybrid.english import FUNCTION_WORDS, QUERY_STOP_WORDS, tokenize_text
from search.algorithms.hybrid.names import MAX_NAME_TERMS
from search.algorithms.hybrid.title_index import TitleIndex
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM, Vocabulary
from search.algorithms.hybrid.years import parse_year_range

# Each correction scans the vocabulary, and a query with more misspellings has enough other words.
MAX_CORRECTED_WORDS = 4
# A short query is treated as a name or a subject, and a longer one as a plot description.
MAX_SHORT_QUERY_WORDS = 6


class Query(NamedTuple):
    """A word is "known" if the catalog's vocabulary, a stop list or the sentence encoder has it."""

    text: str
    original_words: list[str]
    corrected_words: list[str]  # parallel to `original_words`
    term_ids: list[int]  # parallel to `corrected_words`
    content_term_ids: list[int]  # in query order, without stop words
    has_unknown_words: bool  # before correction
    has_known_content: bool  # after correction
    year_ranges: list[tuple[int, int]]
    non_year_words: list[str]  # before correction

    @property
    def is_short(self) -> bool:
        return len(self.corrected_words) <= MAX_SHORT_QUERY_WORDS

    @property
    def text_to_embed(self) -> str:
        """A short query is corrected and stripped of years, because a typo or a year would dominate its embedding."""
        if self.is_short and (self.year_ranges or self.corrected_words != self.original_words):
            return " ".join(word for word in self.corrected_words if not parse_year_range(word))
        return self.text


def find_content_indices(words: list[str]) -> list[int]:
    """Return the indices of `words` not in FUNCTION_WORDS. QUERY_STOP_WORDS are dropped too if other words remain."""
    indices = [index for index, word in enumerate(words) if word not in FUNCTION_WORDS]
    return [index for index in indices if words[index] not in QUERY_STOP_WORDS] or indices


def _is_known_word(word: str, vocabulary: Vocabulary, encoder: SentenceEncoder | None) -> bool:
    is_listed = word in vocabulary or word in FUNCTION_WORDS or word in QUERY_STOP_WORDS
    return is_listed or bool(encoder and encoder.has_token(word))


def _correct_word(
    word: str, index: int, term_ids: list[int], vocabulary: Vocabulary, bm25_index: Bm25Index
) -> tuple[str, int]:
    """Return the correction of `word`, and its term id, that forms the most indexed bigrams at `term_ids[index]`.

    For example, "poter" becomes "potter" after "harry", and otherwise the more frequent "peter".
    """
    corrections = vocabulary.find_corrections(word, is_misspelled=len(term_ids) <= MAX_NAME_TERMS)
    previous_ids, next_ids = term_ids[:index][-1:], term_ids[index + 1 : index + 2]
    return max(
        zip(corrections, vocabulary.get_term_ids(corrections), strict=True),
        key=lambda candidate: bm25_index.count_indexed_bigrams([*previous_ids, candidate[1], *next_ids]),
        default=(word, UNKNOWN_TERM),
    )


def parse_query(
    text: str, vocabulary: Vocabulary, bm25_index: Bm25Index, title_index: TitleIndex, encoder: SentenceEncoder | None
) -> Query:
    original_words = tokenize_text(text)
    words, term_ids = original_words.copy(), vocabulary.get_term_ids(original_words)
    year_ranges = [parse_year_range(word) for word in original_words]
    unknown_indices = [
        index
        for index, word in enumerate(original_words)
        if not (year_ranges[index] or _is_known_word(word, vocabulary, encoder))
    ]
    misspelled_indices = [index for index in unknown_indices if term_ids[index] == UNKNOWN_TERM]
    # The start of a title is incomplete rather than misspelled: "rushm" must not become "rush".
    if misspelled_indices and title_index.find_prefix_matches(original_words).at_title_start.any():
        misspelled_indices = []
    for index in misspelled_indices[:MAX_CORRECTED_WORDS]:
        words[index], term_ids[index] = _correct_word(original_words[index], index, term_ids, vocabulary, bm25_index)
    content_indices = [
        index for index in find_content_indices(words) if len(words) > MAX_SHORT_QUERY_WORDS or not year_ranges[index]
    ]
    return Query(
        text,
        original_words,
        words,
        term_ids,
        content_term_ids=[term_ids[index] for index in content_indices],
        has_unknown_words=bool(unknown_indices),
        has_known_content=any(
            term_ids[index] != UNKNOWN_TERM or _is_known_word(words[index], vocabulary, encoder)
            for index in content_indices
        ),
        year_ranges=list(filter(None, year_ranges)),
        non_year_words=[word for word, year_range in zip(original_words, year_ranges, strict=True) if not year_range],
    )
