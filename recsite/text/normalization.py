"""Unicode normalization, so that two spellings of a word compare equal."""

import unicodedata
from collections.abc import Callable

APOSTROPHES = "'`\u00b4\u02bc\u2018\u2019"
# Thai, kana and Han are written without spaces, so each of their characters counts as a word.
_UNSPACED_SCRIPTS = ("THAI", "HIRAGANA", "KATAKANA", "CJK")
# Letters that Unicode does not split into a base and an accent.
_LETTER_REPLACEMENTS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}
)


class LazyTranslationTable(dict[int, str]):
    """A table for `str.translate` that computes and caches each entry on first use."""

    def __init__(self, translate_character: Callable[[str], str]) -> None:
        self.translate_character = translate_character

    def __missing__(self, code: int) -> str:
        replacement = self[code] = self.translate_character(chr(code))
        return replacement


def normalize_character(character: str) -> str:
    """Return the letters that replace `character`, "" to drop it, or a space for a word separator."""
    category = unicodedata.category(character)
    if character in APOSTROPHES or category == "Cf":
        return ""
    if category[0] not in "LMN":
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    # Only the Latin, Greek and Cyrillic accents go: in other scripts a mark is part of the spelling.
    unaccented = "".join(
        part if _is_word_character(part) else " " for part in parts if not "\u0300" <= part <= "\u036f"
    )
    normalized = unicodedata.normalize("NFC", unaccented).translate(_LETTER_REPLACEMENTS)
    is_separate_word = category == "No" or any(
        script in unicodedata.name(character, "") for script in _UNSPACED_SCRIPTS
    )
    return f" {normalized} " if is_separate_word else normalized


def _is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and character not in APOSTROPHES


_NORMALIZATION_TABLE = LazyTranslationTable(normalize_character)


def split_words(text: str) -> list[str]:
    """Split text into words without case, accents or punctuation: "Amélie's" gives ["amelies"]."""
    return unicodedata.normalize("NFC", text).translate(_NORMALIZATION_TABLE).split()


def normalize_text(text: str) -> str:
    """Return the text's words, joined by single spaces."""
    return " ".join(split_words(text))
