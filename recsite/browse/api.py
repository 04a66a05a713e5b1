"""API endpoints for the catalog and for a member's own ratings."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any

from django.http import Http404, HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError
from pydantic import AwareDatetime

from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.schemas import (
    NOT_BOOLEAN,
    FilmFilterIn,
    FilmOut,
    FilmPathParameter,
    PaginationIn,
    build_example_config,
    parse_film_filter,
    restrict_to,
    serialize_film,
)
from recsite.catalog.details import get_film_details
from recsite.catalog.queries import FilmSummary, get_film_summaries, resolve_references
from recsite.catalog.sorting import DEFAULT_SORT, SORT_ORDERS, sort_films
from recsite.ratings.models import Rating
from recsite.ratings.services import TimestampedRating, enter_rating, save_rating

MAX_CLOCK_SKEW_SECONDS = 24 * 3600

router = Router()


class FilmsIn(PaginationIn, FilmFilterIn):
    sort: Annotated[str, restrict_to(SORT_ORDERS)] = DEFAULT_SORT


class FilmsOut(Schema):
    films: list[FilmOut]


class FilmDetailOut(FilmOut):
    description: str
    directors: list[str]
    cast: list[str]
    runtime: int | None = Field(description="In minutes.")
    countries: list[str]
    languages: list[str] = Field(description="The original languages.")
    series: str | None
    series_position: int | None
    tags: list[str]
    predicted_tags: list[str] = Field(description="Inferred from the description and the keywords.")
    wikidata_id: str | None
    rating_count: int
    rating_mean: float | None


class RatingIn(Schema):
    model_config = build_example_config(stars=4.5)

    stars: Annotated[float, Field(ge=0.5, le=5, multiple_of=0.5, allow_inf_nan=False), NOT_BOOLEAN]
    rated_at: AwareDatetime | None = Field(None, description="When it was given, with a time zone. Now, if left out.")


class RatingOut(Schema):
    film: FilmOut
    stars: float
    rated_at: datetime | None


class RatingsOut(Schema):
    ratings: list[RatingOut]


@router.get("/films", response=FilmsOut, tags=["films"])
def list_films(request: HttpRequest, query: Query[FilmsIn]) -> dict[str, Any]:
    films = sort_films(parse_film_filter(query).get_listed_films(), query.sort)
    film_ids = list(films.values_list("id", flat=True)[query.rows])
    return {"films": list(map(serialize_film, get_film_summaries(film_ids)))}


@router.get("/films/{film}", response=FilmDetailOut, tags=["films"])
def read_film(request: HttpRequest, film: FilmPathParameter) -> dict[str, Any]:
    summary = resolve_film_or_404(request, film)
    details = get_film_details(summary.id)
    optional_texts = {name: details[name] or None for name in ("series", "wikidata_id")}
    return details | summary._asdict() | serialize_film(summary) | optional_texts


@router.get("/me/ratings", response=RatingsOut, auth=TokenAuth(), tags=["me"])
def list_your_ratings(request: MemberRequest, pagination: Query[PaginationIn]) -> dict[str, Any]:
    queryset = Rating.objects.filter(rater__member=request.user).order_by("film_id")[pagination.rows]
    ratings = {rating.film_id: rating for rating in queryset}
    films = get_film_summaries(list(ratings), request.user.pk, include_withdrawn=True)
    return {
        "ratings": [_serialize_api_rating(film, ratings[film.id].stars, ratings[film.id].timestamp) for film in films]
    }


@router.put("/me/ratings/{film}", response=RatingOut, auth=TokenAuth(), tags=["me"])
def rate_a_film(request: MemberRequest, film: FilmPathParameter, rating: RatingIn) -> dict[str, Any]:
    summary, now = resolve_film_or_404(request, film), int(time.time())
    timestamp = int(rating.rated_at.timestamp()) if rating.rated_at else now
    if not 0 <= timestamp <= now + MAX_CLOCK_SKEW_SECONDS:
        raise HttpError(422, "rated_at must lie between 1970 and today.")
    enter_rating(request.user, summary.id, TimestampedRating(rating.stars, timestamp))
    return _serialize_api_rating(summary, rating.stars, timestamp)


@router.delete("/me/ratings/{film}", response={204: None}, auth=TokenAuth(), tags=["me"])
def remove_a_rating(request: MemberRequest, film: FilmPathParameter) -> Status[None]:
    save_rating(request.user, resolve_film_or_404(request, film).id, None)
    return Status(204, None)


def resolve_film_or_404(request: HttpRequest, reference: str) -> FilmSummary:
    try:
        return get_visible_film_or_404(request, resolve_references([reference], request.user.pk)[reference])
    except KeyError, Http404:
        raise HttpError(404, "film: there is no such film.") from None


def _serialize_api_rating(film: FilmSummary, stars: float, timestamp: int | None) -> dict[str, Any]:
    rated_at = None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)
    return {"film": serialize_film(film), "stars": stars, "rated_at": rated_at}
