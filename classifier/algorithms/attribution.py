"""Out-of-vocabulary detection, and the terms of a text that contribute most to each genre."""

import re
from collections.abc import Callable

import numpy as np

from classifier.algorithms.protocol import TermAttribution
from recsite.text.stop_words import STOP_WORDS

TOLERATED_UNKNOWN_WORD_COUNT = 2
MAX_TERMS_PER_GENRE = 5
# A fraction of the text's largest contribution to any genre.
MIN_RELATIVE_CONTRIBUTION = 0.1
# Anything but whitespace and punctuation, because `\w` would split a word at a combining accent.
_LETTERS = r"[^\s!-/:-@\[-`{-~«»¡¿\u2010-\u205e]+"
WORD_PATTERN = re.compile(rf"{_LETTERS}(?:['’]{_LETTERS})*")

type TermsByWord = dict[str, list[str]]


def map_words_to_terms(text: str, tokenize: Callable[[str], list[str]]) -> TermsByWord:
    """Map each distinct word of `text`, as written, to its content terms. Stop words and numbers map to []."""
    return {
        word: [] if word.lower() in STOP_WORDS else list(filter(_is_content_term, tokenize(word)))
        for word in dict.fromkeys(WORD_PATTERN.findall(text))
    }


def _is_content_term(term: str) -> bool:
    return not term.isdigit() and (len(term) > 1 or not term.isascii())


def is_classifiable(terms_by_word: TermsByWord, attribution: TermAttribution) -> bool:
    """Return whether some content word is in the vocabulary, and the out-of-vocabulary rate is within its limit.

    Nonsense and other languages occasionally match a known term, so one match is not enough. The limit is
    2.4 * vocabulary_size ** -0.2: 0.7 at 500 terms and 0.3 at 35,000. About 99% of real plots are below it.
    """
    known_terms = set(attribution.terms)
    content_words = [terms for terms in terms_by_word.values() if terms]
    unknown_count = sum(map(known_terms.isdisjoint, content_words))
    return unknown_count < len(content_words) and unknown_count <= max(
        TOLERATED_UNKNOWN_WORD_COUNT, 2.4 * attribution.vocabulary_size**-0.2 * len(terms_by_word)
    )


def select_top_terms(terms_by_word: TermsByWord, attribution: TermAttribution) -> list[list[str]]:
    """Return, for each genre, up to MAX_TERMS_PER_GENRE content terms in descending order of contribution."""
    content_terms = {term for terms in terms_by_word.values() for term in terms}
    contributions = attribution.contributions * np.array([term in content_terms for term in attribution.terms])[:, None]
    is_significant = contributions > MIN_RELATIVE_CONTRIBUTION * contributions.max(initial=0)
    term_counts = is_significant.sum(axis=0).clip(max=MAX_TERMS_PER_GENRE)
    ranked_rows = np.argsort(-contributions, axis=0)[:MAX_TERMS_PER_GENRE].T
    return [
        [attribution.terms[row] for row in rows[:term_count]]
        for rows, term_count in zip(ranked_rows.tolist(), term_counts.tolist(), strict=True)
    ]
