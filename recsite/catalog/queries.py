"""Batch reads of the catalog. The hot ones are raw SQL, each tested against its ORM equivalent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Model

from recsite.catalog.cells import LIST_SEPARATOR
from recsite.catalog.models import VISIBILITY_SQL, Credit, Facet, Film, Keyword, Title
from recsite.catalog.titles import format_title
from recsite.core import sql

IMDB_ID = re.compile(r"tt[0-9]{7,9}")
FILM_REFERENCE_PATTERN = re.compile(
    rf"(?:(?P<kind>movielens|tmdb):)?(?P<number>[0-9]{{1,9}})|imdb:(?P<imdb>{IMDB_ID.pattern})"
)
POSTER_KEY_SQL = "coalesce((SELECT poster.key FROM catalog_poster poster WHERE source_url = film.poster_url), '')"
SUMMARY_QUERY = f"""
    SELECT id, title, year, movielens_id, tmdb_id, imdb_id, rating_count, rating_mean, {POSTER_KEY_SQL}, runtime, (
        SELECT {{director_names}} FROM (
            SELECT name FROM catalog_credit WHERE film_id = film.id AND role = '{Credit.Role.DIRECTOR}' ORDER BY id
        ) director
    ), (
        SELECT {{genre_names}} FROM catalog_film_genres link JOIN catalog_genre genre ON genre.id = link.genre_id
        WHERE link.film_id = film.id
    )
    FROM catalog_film film WHERE id IN ({{film_ids}}) AND {VISIBILITY_SQL}
"""
# Of two films with the same TMDB id, the one with more ratings comes last and overwrites the other in the result.
REFERENCE_QUERY = f"""
    SELECT {{column}}, coalesce(merged_into_id, id) FROM catalog_film
    WHERE {{column}} IN ({{values}}) AND (status = '{Film.Status.MERGED}' OR {VISIBILITY_SQL}) ORDER BY rating_count
"""

type ValuesByFilm = defaultdict[int, list[str]]


class FilmSummary(NamedTuple):
    """The fields of a film that a card or an API response shows."""

    id: int
    title: str
    year: int | None
    movielens_id: int | None
    tmdb_id: int | None
    imdb_id: str
    rating_count: int
    rating_mean: float | None
    poster_key: str
    runtime: int | None
    directors: list[str]
    genres: list[str]

    def __str__(self) -> str:
        return format_title(self.title, self.year)


def get_film_summaries(
    film_ids: Sequence[int], member_id: int | None = None, *, include_withdrawn: bool = False
) -> list[FilmSummary]:
    """Return the films that are visible to `member_id`, in the order of `film_ids`.

    A member's own lists include withdrawn films, so that no rated film disappears from them.
    """
    if not film_ids:
        return []
    query = SUMMARY_QUERY.format(
        director_names=sql.build_concat_aggregate("director.name", LIST_SEPARATOR),
        genre_names=sql.build_concat_aggregate("genre.name", LIST_SEPARATOR),
        film_ids=sql.make_placeholders(film_ids),
    )
    summaries = {
        row[0]: FilmSummary._make((*row[:-2], _split_names(row[-2]), sorted(_split_names(row[-1]))))
        for row in sql.fetch_rows(query, [*film_ids, member_id, include_withdrawn])
    }
    return [summaries[film_id] for film_id in film_ids if film_id in summaries]


def _split_names(text: str | None) -> list[str]:
    return text.split(LIST_SEPARATOR) if text else []


def resolve_references(references: Iterable[str], member_id: int | None = None) -> dict[str, int]:
    """Map each reference, such as `12` or `imdb:tt0114709`, to a film id, following merges.

    Omits a reference that is malformed, unknown, or names a film that is hidden from `member_id`.
    """
    values_by_column: defaultdict[str, dict[str, int | str]] = defaultdict(dict)
    for reference in references:
        if match := FILM_REFERENCE_PATTERN.fullmatch(reference):
            column = "imdb_id" if match["imdb"] else f"{match['kind']}_id" if match["kind"] else "id"
            values_by_column[column][reference] = match["imdb"] or int(match["number"])
    resolved: dict[str, int] = {}
    for column, values in values_by_column.items():
        film_ids = _fetch_film_ids(column, set(values.values()), member_id)
        resolved |= {reference: film_ids[value] for reference, value in values.items() if value in film_ids}
    return resolved


def _fetch_film_ids(column: str, values: set[int | str], member_id: int | None) -> dict[int | str, int]:
    query = REFERENCE_QUERY.format(column=column, values=sql.make_placeholders(values))
    return dict(sql.fetch_rows(query, [*values, member_id, True]))


def get_titles_by_film() -> ValuesByFilm:
    return _group_values_by_film(Title, "text")


def get_people_by_film() -> ValuesByFilm:
    return _group_values_by_film(Credit, "name")


def get_directors_by_film() -> ValuesByFilm:
    return _group_values_by_film(Credit, "name", role=Credit.Role.DIRECTOR)


def get_tags_by_film() -> ValuesByFilm:
    return _group_values_by_film(Facet, "name", kind=Facet.Kind.TAG)


def get_keywords_by_film() -> ValuesByFilm:
    return _group_values_by_film(Keyword, "name")


def get_genres_by_film() -> ValuesByFilm:
    return _group_values_by_film(Film.genres.through, "genre__name")


def _group_values_by_film(model: type[Model], field_name: str, **filters: str) -> ValuesByFilm:
    values: ValuesByFilm = defaultdict(list)
    for film_id, value in model._default_manager.filter(**filters).order_by("id").values_list("film", field_name):
        values[film_id].append(value)
    return values
