"""Compares a record's people with a stored film's, to settle a title match."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

from recsite.catalog.matching import IndexedFilm, Match
from recsite.catalog.models import Credit, Title
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.catalog.title_similarity import make_loose_key
from recsite.catalog.titles import make_title_key
from recsite.core import sql
from recsite.text.normalization import split_words

# Allows for transliterations such as Tarkovsky and Tarkovskiy.
MIN_NAME_SIMILARITY = 0.8
MAX_COMPARED_CANDIDATES = 10


class CreditComparison(NamedTuple):
    # They share a director, or the record names none and they share an actor.
    has_same_people: bool = False
    # Both name a director, and they share neither a director nor an actor.
    has_different_people: bool = False


def refine_title_match(match: Match, record: FilmRecord) -> Match:
    """Return the match that the credits support: the same director makes an uncertain match certain.

    The sync brings the best-known film of a title first, and each film once. So for its records a near year suffices
    unless the people differ, and a film with another Wikidata id is no duplicate.
    """
    is_synced = record.priority is SourcePriority.SYNC
    if match.film and not (match.is_approximate or match.other_candidates):
        # A table without ids may be correcting the credits.
        is_namesake = bool(record.ids) and _compare_credits(record, match.film.pk).has_different_people
        return Match(other_candidates=(match.film,)) if is_namesake else match
    candidates = match.candidates
    comparisons = {
        film: _compare_credits(record, film.pk)
        for film in candidates[:MAX_COMPARED_CANDIDATES]
        if (is_synced or has_credits(record)) and _may_be_same_film(film, record, is_matched=film is match.film)
    }
    confirmed_films = [film for film, comparison in comparisons.items() if comparison.has_same_people]
    if len(confirmed_films) == 1:
        return Match(confirmed_films[0])
    if not is_synced:
        return match
    if match.film in comparisons and not (match.other_candidates or comparisons[match.film].has_different_people):
        return Match(match.film)
    possible_duplicates = (film for film in candidates if "wikidata" not in film.find_conflicting_id_kinds(record.ids))
    return Match(other_candidates=tuple(possible_duplicates))


def has_credits(record: FilmRecord) -> bool:
    return bool(record.directors or record.attributes.get("cast"))


def _may_be_same_film(film: IndexedFilm, record: FilmRecord, *, is_matched: bool) -> bool:
    is_near_year = record.year and film.year and abs(record.year - film.year) <= 1
    if not is_near_year or film.find_conflicting_id_kinds(record.ids):
        return False
    if is_matched and record.year == film.year:
        return True
    # Two subtitles, or a subtitle and another year, are likely two parts by one director.
    return any(
        key == make_title_key(title)
        or (
            record.year == film.year
            and loose_key == make_loose_key(title)
            and (key.endswith(loose_key) or make_title_key(title).endswith(loose_key))
        )
        for key, loose_key in Title.objects.filter(film=film.pk).values_list("key", "loose_key")
        for title in record.titles
    )


def _compare_credits(record: FilmRecord, film_id: int) -> CreditComparison:
    if not (film_id and has_credits(record)):
        return CreditComparison()
    credits = sql.fetch_rows("SELECT role, name FROM catalog_credit WHERE film_id = %s", [film_id])
    directors = [name for role, name in credits if role == Credit.Role.DIRECTOR]
    if _share_name(record.directors, directors):
        return CreditComparison(has_same_people=True)
    actors = [name for role, name in credits if role == Credit.Role.ACTOR]
    shares_actor = _share_name(record.attributes.get("cast") or (), actors)
    if not record.directors:
        return CreditComparison(has_same_people=shares_actor)
    return CreditComparison(has_different_people=bool(directors) and not shares_actor)


def _share_name(first_names: Iterable[str], second_names: Iterable[str]) -> bool:
    pairs = product(map(split_words, first_names), map(split_words, second_names))
    return any(_is_same_person(first, second) for first, second in pairs if first and second)


def _is_same_person(first_words: list[str], second_words: list[str]) -> bool:
    """Allows another word order, a middle name or initials, and another transliteration."""
    return (
        sorted(first_words) == sorted(second_words)
        # A cell can hold two names without a separator.
        or (len(first_words) > 3 and len(second_words) > 1 and set(second_words) <= set(first_words))
        or (first_words[0][0], first_words[-1]) == (second_words[0][0], second_words[-1])
        or SequenceMatcher(a="".join(first_words), b="".join(second_words)).ratio() >= MIN_NAME_SIMILARITY
    )
