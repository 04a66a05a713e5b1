"""Highlight query terms in text. Everything else is HTML-escaped."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator
from html import escape

from django.utils.safestring import SafeString

from recsite.text.normalization import LazyTranslationTable, normalize_character
from recsite.text.stemming import extract_stems

type Span = tuple[int, int]
SNIPPET_LENGTH = 170
_CONTEXT_LENGTH = 30


def _normalize_to_one_character(character: str) -> str:
    """Return exactly one character, so that indices into the normalized text are valid in the original."""
    normalized = normalize_character(character)
    return normalized.strip()[:1] or ("'" if not normalized else " ")


_ALIGNED_TABLE = LazyTranslationTable(_normalize_to_one_character)
_WORD = re.compile(r"[^ ]*[^ ']")


def _find_spans(text: str, terms: Collection[str]) -> list[Span]:
    """Return where the words whose stem is among `terms` start and end, in order."""
    aligned_text = text.translate(_ALIGNED_TABLE)
    return sorted({span for term in terms for span in _find_occurrences(term, text, aligned_text)})


def _find_occurrences(term: str, text: str, aligned_text: str) -> Iterator[Span]:
    # A word shares its stem's prefix, so only words with that prefix need stemming.
    prefix = term[: max(2, min(4, len(term) - 1))]
    start = aligned_text.find(prefix) if term else -1
    while start >= 0:
        word = _WORD.match(aligned_text, start) if start == 0 or aligned_text[start - 1] in " '" else None
        if len(term) == 1 and normalize_character(term) != term:  # a script without spaces
            yield start, start + 1
        elif word and term in extract_stems(text[start : word.end()]):
            yield word.span()
        start = aligned_text.find(prefix, start + 1)


def _render_marks(text: str, spans: list[Span], start: int, end: int) -> str:
    pieces = []
    for left, right in spans:
        if start <= left and right <= end:
            pieces.append(f"{escape(text[start:left])}<mark>{escape(text[left:right])}</mark>")
            start = right
    return "".join(pieces) + escape(text[start:end])


def highlight_terms(text: str, terms: Collection[str]) -> SafeString:
    """Return the text as HTML, with <mark> around each word whose stem is among `terms`."""
    return SafeString(_render_marks(text, _find_spans(text, terms), 0, len(text)))


def build_snippet(text: str, terms: Collection[str], length: int = SNIPPET_LENGTH) -> SafeString:
    """Return the highlighted passage of about `length` characters that has the most matches."""
    spans = _find_spans(text, terms)
    start = _find_snippet_start(text, spans, length) if len(text) > length else 0
    end = start + length
    if end < len(text) and (space := text.rfind(" ", start + length // 2, end + 1)) > 0:
        end = space
    before, after = "…" if start else "", "…" if end < len(text) else ""
    return SafeString(before + _render_marks(text, spans, start, end) + after)


def _find_snippet_start(text: str, spans: list[Span], length: int) -> int:
    """Return the index of a word shortly before the densest run of matches. A tie goes to the earliest."""
    ends = [right for _, right in spans]
    starts = [0, *(max(0, min(left - _CONTEXT_LENGTH, len(text) - length)) for left, _ in spans)]
    best = max(starts, key=lambda start: bisect(ends, start + length) - bisect(ends, start))
    return best and (text.find(" ", best - 1, best + _CONTEXT_LENGTH) + 1 or best)
