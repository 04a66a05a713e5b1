"""The sort orders of the catalog, selected by the `sort` query parameter."""

from typing import NamedTuple

from django.core.exceptions import BadRequest
from django.db.models import Expression, F
from django.db.models.functions import Lower
from django.http import QueryDict

from recsite.catalog.models import FilmQuerySet


class SortOrder(NamedTuple):
    label: str
    ordering: tuple[str | Expression, ...]  # each has its own index on Film, except for that of a series


SORT_ORDERS = {
    "known": SortOrder("Best known", ("-renown", "-rating_count", "id")),
    "popular": SortOrder("Most rated", ("-rating_count", "id")),
    "best": SortOrder("Highest rated", ("-weighted_mean", "id")),
    "year": SortOrder("Newest", ("-year", "-rating_count", "id")),
    "series": SortOrder(
        "Series order", (F("series_position").asc(nulls_last=True), F("year").asc(nulls_last=True), "id")
    ),
    "title": SortOrder("Title", (Lower("title"), "id")),
}
# The API's default order is part of its contract. The page leads with today's films, which have few ratings here.
DEFAULT_SORT, DEFAULT_PAGE_SORT = "popular", "known"


def parse_sort(parameters: QueryDict) -> str:
    sort = (parameters.get("sort") or DEFAULT_PAGE_SORT).strip()
    if sort not in SORT_ORDERS:
        raise BadRequest(f"Films can be sorted by: {', '.join(SORT_ORDERS)}.")
    return sort


def sort_films(films: FilmQuerySet, sort: str) -> FilmQuerySet:
    if sort == "year":
        # SQLite and PostgreSQL sort NULL at opposite ends, so films with no year are excluded.
        films = films.filter(year__isnull=False)
    return films.order_by(*SORT_ORDERS[sort].ordering)
