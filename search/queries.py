"""The raw SQL of the search page: title matches among unindexed films, and the texts of snippets."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import connection

from recsite.catalog.descriptions import split_description
from recsite.catalog.models import Film
from recsite.core import sql
from search.algorithms.hybrid.english import FUNCTION_WORDS, NUMERALS, build_relaxed_key, tokenize_text
from search.algorithms.hybrid.years import parse_year_range
from search.algorithms.protocol import RETRIEVAL_DEPTH

UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MAX_LIKE_PATTERNS = 3
MAX_DESCRIPTION_CHARACTERS = 2000

# Each branch uses an index. With OR, or in some versions with a plain UNION, SQLite scans every film.
UNINDEXED_TITLES_SQL = """
    SELECT film_id, text FROM catalog_title
    WHERE film_id IN (
        SELECT id FROM catalog_film WHERE updated_at > %s AND status || '' = 'listed'
        UNION ALL SELECT id FROM catalog_film WHERE added_by_id = %s AND status || '' = 'pending'
    ) AND {key_condition}
    ORDER BY length(key), film_id LIMIT %s
"""
DESCRIPTIONS_SQL = f"""
    SELECT id, substr(description, 1, {MAX_DESCRIPTION_CHARACTERS}), description_kind
    FROM catalog_film WHERE id IN ({{ids}})
"""
NAMES_SQL = """
    SELECT film_id, text FROM catalog_title WHERE film_id IN ({ids})
    UNION ALL SELECT film_id, name FROM catalog_credit WHERE film_id IN ({ids})
    UNION ALL SELECT film_id, name FROM catalog_keyword WHERE film_id IN ({ids})
    UNION ALL SELECT film_id, name FROM catalog_facet WHERE film_id IN ({ids}) AND kind || '' = 'tag'
    UNION ALL SELECT id, series FROM catalog_film WHERE id IN ({ids}) AND series <> ''
"""


class TitleMatches(NamedTuple):
    """Matching titles by film id, shortest first."""

    exact: dict[int, str]
    partial: dict[int, str]


def find_unindexed_titles(query: str, updated_after: datetime, member_id: int | None) -> TitleMatches:
    """Match `query` against listed films saved after `updated_after`, and pending films added by `member_id`."""
    matches = TitleMatches({}, {})
    query_words = tokenize_text(query)
    words_without_years = [word for word in query_words if not parse_year_range(word)] or query_words
    if not (query_words or (query and query.isprintable())):
        return matches
    # A title that has only symbols, such as "$", is its own key.
    key_condition, patterns = _build_key_condition(words_without_years) if query_words else ("key = %s", [query])
    parameters = [connection.ops.adapt_datetimefield_value(updated_after), member_id, *patterns, RETRIEVAL_DEPTH]
    for film_id, title in sql.fetch_rows(UNINDEXED_TITLES_SQL.format(key_condition=key_condition), parameters):
        title_words = tokenize_text(title)
        if build_relaxed_key(title_words) in (build_relaxed_key(query_words), build_relaxed_key(words_without_years)):
            matches.exact.setdefault(film_id, title)
        elif _is_partial_match(title_words, words_without_years):
            matches.partial.setdefault(film_id, title)
    return matches


def get_description_prefixes(film_ids: Collection[int]) -> list[tuple[int, str]]:
    """Return (film id, the first MAX_DESCRIPTION_CHARACTERS of its description). `film_ids` must not be empty.

    Of a Wikipedia plot only the opening is returned, so that a snippet never tells the ending.
    """
    rows = sql.fetch_rows(DESCRIPTIONS_SQL.format(ids=sql.make_placeholders(film_ids)), list(film_ids))
    return [
        (film_id, split_description(text, kind).opening if kind == Film.DescriptionKind.WIKIPEDIA_PLOT else text)
        for film_id, text, kind in rows
    ]


def get_searchable_names(film_ids: Collection[int]) -> list[tuple[int, str]]:
    """Return (film id, name) for each title, credit, keyword, tag and series. `film_ids` must not be empty."""
    return sql.fetch_rows(NAMES_SQL.format(ids=sql.make_placeholders(film_ids)), [*film_ids] * NAMES_SQL.count("{ids}"))


def _build_key_condition(words: list[str]) -> tuple[str, list[str]]:
    """Return a condition on `Title.key` and its parameters.

    Numerals and function words are omitted where possible, because a title may spell them differently.
    """
    content_words = [word for word in words if not (word in FUNCTION_WORDS or word in NUMERALS or word.isdigit())]
    patterns = [f"%{word}%" for word in sorted(content_words or words, key=len)[-MAX_LIKE_PATTERNS:]]
    return " AND ".join(["key LIKE %s"] * len(patterns)), patterns


def _is_partial_match(title_words: list[str], query_words: list[str]) -> bool:
    """Whether the title contains `query_words` in any order, or their concatenation starting at a word boundary."""
    if {NUMERALS.get(word, word) for word in query_words} <= {NUMERALS.get(word, word) for word in title_words}:
        return True
    joined_query = "".join(query_words)
    return any("".join(title_words[start:]).startswith(joined_query) for start in range(len(title_words)))
