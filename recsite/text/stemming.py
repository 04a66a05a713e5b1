"""English stems, with or without stop words."""

import re
import threading
from functools import lru_cache

from Stemmer import Stemmer

from recsite.text.normalization import split_words
from recsite.text.stop_words import STOP_WORDS

# No English word is longer. The limit keeps the cache small whatever people type.
_MAX_WORD_LENGTH = 40
_CLASSIC_TOKEN_PATTERN = re.compile(r"\w+")

_stemmer = Stemmer("english", maxCacheSize=0)
_stemmer_lock = threading.Lock()  # A `Stemmer` is not thread-safe.


def stem_word(word: str) -> str:
    """Return the Snowball stem of a lower-case word."""
    return _compute_stem(word) if len(word) <= _MAX_WORD_LENGTH else word


@lru_cache(maxsize=2**17)
def _compute_stem(word: str) -> str:
    # The stemmer encodes `word` as UTF-8, which excludes lone surrogates.
    encodable_word = word.encode(errors="replace").decode()
    with _stemmer_lock:
        return str(_stemmer.stemWord(encodable_word))


def extract_stems(text: str) -> list[str]:
    """Return the stem of every normalized word, stop words included."""
    return [stem_word(word) for word in split_words(text)]


def extract_content_stems(text: str) -> list[str]:
    """Return the stems of the normalized words that are not stop words."""
    return [stem_word(word) for word in split_words(text) if word not in STOP_WORDS]


def extract_classic_terms(text: str) -> list[str]:
    """Return the terms of the textbook methods: lower-cased runs of word characters, less stop words, stemmed."""
    return [stem_word(token) for token in _CLASSIC_TOKEN_PATTERN.findall(text.lower()) if token not in STOP_WORDS]
