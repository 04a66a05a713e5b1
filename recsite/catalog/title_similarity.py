"""The structure of a title (stem, sequel number, subtitle), and the comparison of two titles that differ."""

import re
from difflib import SequenceMatcher
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from recsite.catalog.titles import MAX_TITLE_LENGTH
from recsite.text.normalization import split_words

ENGLISH_ARTICLES = {"the", "a", "an"}
PART_MARKERS = {"part", "pt", "vol", "volume", "chapter", "episode", "ep"}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen"
_ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii"
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
ROMAN_NUMERALS = {word: str(number) for number, word in enumerate(_ROMAN_NUMERALS.split(), 1)}
WORD_REPLACEMENTS = {"versus": "vs", "doctor": "dr", "mister": "mr", "colour": "color", "colours": "colors"}
SYMBOL_WORDS = str.maketrans({"&": " and ", "+": " and ", "\u00d7": " x "})

SUBTITLE_SEPARATOR = re.compile(r",? or(?::|,| \()|: | [-–—] | \(", re.IGNORECASE)
# What precedes the rest in "Indiana Jones and the Temple of Doom", "Bram Stoker's Dracula" and "Marvel's The Avengers".
NAME_PREFIX = re.compile(
    r"(?!the |my |your )(?:\S+ ){1,2}?\S+(?: (?:and|&) the|['\u2019]s|s['\u2019]) |\S+['\u2019]s the ", re.IGNORECASE
)
# A title with one of these names a work about a film, or a part of a series.
DERIVATIVE_WORK = re.compile(r"\b(making|behind the|season \d|series|featurette|deleted scenes|trailer|parody)\b", re.I)
MAX_STEM_WORD_COUNT = 6
MIN_SPELLING_SIMILARITY = 0.9


class Similarity(IntEnum):
    """From the strongest to the weakest."""

    # The same `make_title_key`.
    EXACT = auto()
    # They differ in articles, or in how a number is written.
    EQUIVALENT = auto()
    # One lacks the other's subtitle or prefix, and what remains identifies a film.
    SHORTENED = auto()
    # They may name one film, or a film and its relative.
    PLAUSIBLE = auto()


class TitleParts(NamedTuple):
    """Normalized words. `Star Trek II: The Wrath of Khan` has the stem `star trek`, number 2 and a subtitle."""

    stem: tuple[str, ...]
    number: str
    subtitle: tuple[str, ...]
    # The stem is a name or a possessive, and no punctuation divides the title.
    has_name_prefix: bool
    # The title ends in "Part 1" or the like, which is often omitted.
    is_first_part: bool

    @property
    def words(self) -> tuple[str, ...]:
        return *self.stem, *filter(None, [self.number]), *self.subtitle

    @property
    def keys(self) -> set[str]:
        """The spellings of the whole title. A subtitle makes the number optional."""
        keys = {"".join(self.words)}
        if self.is_first_part:
            keys.add("".join(self.words[:-1]))
        if self.subtitle:
            keys.add("".join(self.stem + self.subtitle))
        return keys


@lru_cache(maxsize=4096)
def split_title(title: str) -> TitleParts:
    main_title, *subtitles = SUBTITLE_SEPARATOR.split(title)
    prefix = None if subtitles else NAME_PREFIX.match(title)
    if prefix:
        main_title, subtitles = re.sub(r"(?i) (and|&) the $", "", prefix[0]), [title[prefix.end() :]]
    segments = [split_words(text.translate(SYMBOL_WORDS)) for text in (main_title, *subtitles)]
    raw_words = [word for segment in segments for word in segment]
    stem, *subtitle_segments = (_normalize_words(segment, len(raw_words)) for segment in segments)
    subtitle = [word for segment in subtitle_segments for word in segment]
    number = ""
    # The "one" of "No One Lives" is not a sequel number.
    number_indices = (
        index for index, word in enumerate(stem) if _is_sequel_number(word) and (word != "1" or index == len(stem) - 1)
    )
    if index := next(filter(None, number_indices), 0):
        stem, number, subtitle = stem[:index], stem[index], stem[index + 1 :] + subtitle
    elif subtitle_segments and len(subtitle_segments[0]) == 1 and _is_sequel_number(subtitle[0]):
        number = subtitle.pop(0)
    is_first_part = len(raw_words) > 2 and raw_words[-2] in PART_MARKERS and raw_words[-1] in ("1", "i", "one")
    return TitleParts(tuple(stem or raw_words or [title]), number, tuple(subtitle), bool(prefix), is_first_part)


def _normalize_words(words: list[str], title_word_count: int) -> list[str]:
    """Drop articles and part markers, and write numbers in digits, unless the title is one word: `Nine` is not `9`."""
    if title_word_count == 1:
        return words
    normalized: list[str] = []
    for index, word in enumerate(words):
        follows_marker = index > 0 and words[index - 1] in PART_MARKERS
        is_roman = index > 0 and (len(word) > 1 or follows_marker or index == len(words) - 1)
        word = (is_roman and ROMAN_NUMERALS.get(word)) or NUMBER_WORDS.get(word) or WORD_REPLACEMENTS.get(word, word)
        if follows_marker and word.isdecimal():
            normalized.pop()
        if word not in ENGLISH_ARTICLES:
            normalized.append(word)
    return normalized


def _is_sequel_number(word: str) -> bool:
    return word.isdecimal() and len(word) <= 2


def make_loose_key(title: str) -> str:
    """Return the key of the stem, which a film shares with its sequels. It is stored in `Title.loose_key`."""
    return "".join(split_title(title).stem)[:MAX_TITLE_LENGTH]


def make_subtitle_key(title: str) -> str:
    """Return the key of the subtitle, or "" if `title` has none. It is stored in `Title.subtitle_key`."""
    return "".join(split_title(title).subtitle)[:MAX_TITLE_LENGTH]


def make_lookup_keys(title: str) -> list[str]:
    """Return the loose keys and subtitle keys under which a title that is similar to `title` can be stored."""
    words = split_title(title).words
    # `title` may lack the punctuation that ends the stem.
    prefixes = ("".join(words[:count]) for count in range(2, min(len(words) - 1, MAX_STEM_WORD_COUNT + 1)))
    keys = make_loose_key(title), make_subtitle_key(title), "".join(words), *prefixes
    return list(dict.fromkeys(filter(None, keys)))


def compare_titles(title: str, film_title: str) -> Similarity | None:
    """Return how well `title`, from a record, names the film called `film_title`, whose `make_title_key` differs."""
    record, film = split_title(title), split_title(film_title)
    if record.number and film.number and record.number != film.number:
        return None
    if record.keys & film.keys:
        return Similarity.EQUIVALENT
    if DERIVATIVE_WORK.search(title) or DERIVATIVE_WORK.search(film_title):
        return None
    if "".join(record.words) == "".join(film.subtitle):
        # One word, such as "Homecoming", is as likely to be the title of another film.
        return Similarity.SHORTENED if len(record.words) > 1 else Similarity.PLAUSIBLE
    if "".join(film.words) == "".join(record.subtitle):
        # "SAS: Red Notice" is not "Red Notice", but a numbered prefix names the film's series.
        return Similarity.SHORTENED if record.number else Similarity.PLAUSIBLE
    if record.subtitle and film.subtitle and (_differ_in_spelling(record, film) or _differ_in_middle(record, film)):
        return Similarity.PLAUSIBLE
    return _compare_same_stem(record, film) if "".join(record.stem) == "".join(film.stem) else None


def _differ_in_spelling(record: TitleParts, film: TitleParts) -> bool:
    """Return whether both the stems and the subtitles are nearly equal, as two transliterations are."""
    return all(
        SequenceMatcher(a="".join(first), b="".join(second)).ratio() >= MIN_SPELLING_SIMILARITY
        for first, second in ((record.subtitle, film.subtitle), (record.stem, film.stem))
    )


def _differ_in_middle(record: TitleParts, film: TitleParts) -> bool:
    """Return whether the titles start and end alike, as when one inserts "The Movie" before its subtitle."""
    return record.words[:2] == film.words[:2] and record.subtitle[-2:] == film.subtitle[-2:]


def _compare_same_stem(record: TitleParts, film: TitleParts) -> Similarity | None:
    if record.subtitle and film.subtitle:
        # Two subtitles name two films, unless one continues the other.
        shorter, longer = sorted((record.subtitle, film.subtitle), key=len)
        is_continued = longer[: len(shorter)] == shorter and not longer[-1].isdecimal()
        return Similarity.PLAUSIBLE if is_continued or (record.number and film.number) else None
    if record.number == film.number:
        if film.subtitle:
            is_shortened = not film.has_name_prefix and not film.subtitle[-1].isdecimal()
        else:
            # Without a number, the record's subtitle may name a sequel or a short that the catalog lacks.
            is_shortened = record.number not in ("", "1")
        return Similarity.SHORTENED if is_shortened else Similarity.PLAUSIBLE
    # One is numbered. If the other is the bare stem, it is the first film.
    unnumbered = film if record.number else record
    return Similarity.PLAUSIBLE if unnumbered.subtitle or (unnumbered is record and film.subtitle) else None
