"""The phrases that the parser knows, and the correction of their misspellings."""

import tomllib
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from typing import Any

from django.db.models import Q
from rapidfuzz import process
from rapidfuzz.distance import OSA

from recommender.moods.origins import generate_origin_phrases, split_phrases
from recommender.moods.parts import Comparison, Constraint, Criterion, Tag, Topic, make_filter
from recommender.moods.quantities import QUANTITY_WORDS, make_runtime_constraint
from recsite.catalog.tags import load_tag_synonyms, make_phrase_key, strip_plural
from recsite.text.normalization import split_words

MAX_PHRASE_WORDS = 6
MAX_SHORT_MINUTES, MAX_MODERATE_MINUTES, MIN_LONG_MINUTES = 95, 115, 140
MIN_ACCLAIM_LEVEL, MIN_REVIEW_SCORE, MIN_MEAN_STARS = 8, 90, 4.0
MAX_OBSCURE_RENOWN, MIN_FAMOUS_RENOWN = 4, 6
LAST_CLASSIC_YEAR = 1999
MIN_CORRECTED_LENGTH, MIN_TWO_EDIT_LENGTH = 4, 8


class Operator(StrEnum):
    """All but SEPARATOR and UNSUPPORTED are keys of `operators` in lexicon.toml."""

    NEGATION = auto()
    WIDE_NEGATION = auto()
    ALTERNATIVE = auto()
    CONJUNCTION = auto()
    CONTRAST = auto()
    SIMILARITY = auto()
    PREFERENCE = auto()
    DIRECTOR = auto()
    ACTOR = auto()
    SETTING = auto()
    INDIFFERENCE = auto()
    PERMISSION = auto()
    FILLER = auto()
    SEPARATOR = auto()
    UNSUPPORTED = auto()
    SHORTER = auto()
    LONGER = auto()
    NEWER = auto()
    OLDER = auto()


type Meaning = Criterion | Operator


@cache
def load_lexicon_file() -> dict[str, Any]:
    return tomllib.loads(files("recommender.moods").joinpath("lexicon.toml").read_text("utf-8"))


def match_phrase(words: Sequence[str]) -> tuple[Meaning, int] | None:
    """Return the meaning and the word count of the longest known phrase that starts `words`."""
    meanings, key = _get_meanings(), tuple(map(strip_plural, words[:MAX_PHRASE_WORDS]))
    return next(((meanings[key[:count]], count) for count in range(len(key), 0, -1) if key[:count] in meanings), None)


def is_lexicon_word(word: str) -> bool:
    return word in _get_words()


def correct_spelling(word: str, known_words: Sequence[str] | None = None) -> str | None:
    """Return the nearest of `known_words`, by default the lexicon's, that has the same initial and is near enough."""
    if len(word) < MIN_CORRECTED_LENGTH or not word.isalpha():
        return None
    candidates = [known for known in (_get_words() if known_words is None else known_words) if known[0] == word[0]]
    max_distance = 1 + (len(word) >= MIN_TWO_EDIT_LENGTH)
    nearest = process.extractOne(word, candidates, scorer=OSA.distance, score_cutoff=max_distance)
    return nearest[0] if nearest else None


@cache
def _get_meanings() -> dict[tuple[str, ...], Meaning]:
    """Of two meanings of one phrase, the first applies."""
    meanings: dict[tuple[str, ...], Meaning] = {(",",): Operator.SEPARATOR}
    for phrase, meaning in _generate_phrases():
        meanings.setdefault(make_phrase_key(phrase), meaning)
    return meanings


@cache
def _get_words() -> dict[str, None]:
    """Return an ordered set, so that a tie between corrections goes to a genre before a tag or a filler word."""
    return dict.fromkeys(
        [*(word for phrase, _ in _generate_phrases() for word in split_words(phrase)), *QUANTITY_WORDS]
    )


def _generate_phrases() -> Iterator[tuple[str, Meaning]]:
    lexicon = load_lexicon_file()
    for key, phrases in lexicon["genres"].items():
        genres = key.split("+")
        typical_tags = tuple(lexicon["typical_tags"].get(genres[0], ()))
        filters = tuple(make_filter("genre", (genre,)) for genre in genres)
        constraint = Constraint("genre", " ".join(genres), filters, typical_tags=typical_tags)
        yield from ((phrase, constraint) for phrase in split_phrases(phrases) + [key] * (len(genres) == 1))
    for tag, phrases in load_tag_synonyms().items():
        yield from ((phrase, Tag(tag)) for phrase in phrases)
    for label, entry in lexicon["comparisons"].items():
        comparison = Comparison(label, tuple(entry["raised"]), tuple(entry.get("lowered", ())))
        yield from ((phrase, comparison) for phrase in (label, *split_phrases(entry["phrases"])))
    for name, meaning in _build_phrase_meanings().items():
        yield from ((phrase, meaning) for phrase in split_phrases(lexicon["phrases"][name]))
    yield from ((phrase, Topic(phrase)) for phrase in split_phrases(lexicon["phrases"]["subjects"]))
    yield from generate_origin_phrases()
    for name, phrases in lexicon["operators"].items():
        yield from ((phrase, Operator(name)) for phrase in split_phrases(phrases))


def _build_phrase_meanings() -> dict[str, Meaning]:
    """Return the meanings of the keys of `phrases` in lexicon.toml."""
    has_good_reviews = Q(review_score__gte=MIN_REVIEW_SCORE) | Q(weighted_mean__gte=MIN_MEAN_STARS)
    is_acclaimed = Q(acclaim_level__gte=MIN_ACCLAIM_LEVEL) | (Q(acclaim_level=None) & has_good_reviews)
    is_well_regarded = Q(acclaim_level__gte=MIN_ACCLAIM_LEVEL - 1) | is_acclaimed
    is_obscure = Q(renown__lte=MAX_OBSCURE_RENOWN)
    return {
        "low_spirits": Tag("feel-good"),
        "low_energy": Tag("cosy"),
        "short": make_runtime_constraint(None, MAX_SHORT_MINUTES),
        "not_long": make_runtime_constraint(None, MAX_MODERATE_MINUTES),
        "long": make_runtime_constraint(MIN_LONG_MINUTES, None),
        "acclaimed": Constraint("standing", "acclaimed", condition=is_acclaimed),
        "classic": Constraint("standing", "classic", (make_filter("year_to", LAST_CLASSIC_YEAR),), is_well_regarded),
        "hidden_gem": Constraint("standing", "hidden gem", condition=is_obscure & is_well_regarded),
        "obscure": Constraint("standing", "little known", condition=is_obscure),
        "famous": Constraint("standing", "well known", condition=Q(renown__gte=MIN_FAMOUS_RENOWN)),
        "unsupported": Operator.UNSUPPORTED,
    }
