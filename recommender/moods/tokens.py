"""Split a request into tokens that remember their position in its text."""

import re
from typing import NamedTuple

from recsite.text.normalization import APOSTROPHES, split_words

TOKEN_PATTERN = re.compile(
    rf"\d+[.:]\d+(?:[a-z]+)?|\w+(?:[{APOSTROPHES}]\w+)*|[,;!?\n&/+<>]|\.(?=\s|$)|(?<=[\ds])\s*[-–—]\s*(?=\d)",
    re.IGNORECASE,
)
WORD_BY_SYMBOL = {";": "but", "&": "and", "/": "or", "+": "plus", "<": "under", ">": "over"} | dict.fromkeys(
    "-–—", "to"
)
SEPARATOR = ","


class Token(NamedTuple):
    word: str  # normalized; SEPARATOR for any punctuation that ends a clause
    start: int
    stop: int


def tokenize_request(text: str) -> list[Token]:
    tokens = []
    for match in TOKEN_PATTERN.finditer(text):
        source = match[0].strip()
        if source in WORD_BY_SYMBOL:
            words = [WORD_BY_SYMBOL[source]]
        elif re.match(r"[0-9]+[.:][0-9]", source):
            words = [source.lower()]
        else:
            words = split_words(source) or [SEPARATOR]
        tokens += [Token(word, *match.span()) for word in words]
    return tokens
