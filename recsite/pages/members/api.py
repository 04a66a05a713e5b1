"""API endpoints for named members."""

from datetime import date
from typing import Annotated, Any

from django.http import Http404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from recommender.neighbors import SharedRating
from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.api import resolve_film_or_404
from recsite.browse.schemas import FilmOut, FilmPathParameter, PaginationIn, serialize_film
from recsite.diary.models import Viewing
from recsite.diary.text import render_review
from recsite.pages.members import directory, film_ratings, profile
from recsite.ratings.queries import get_history

router = Router(auth=TokenAuth(), tags=["members"])


class MembersIn(PaginationIn):
    q: Annotated[str, Field(max_length=directory.MAX_NAME_QUERY_LENGTH, pattern=r"^[^\x00]*$")] = Field(
        "", description="Part of a username."
    )


class FavoritesIn(PaginationIn):
    unseen: bool = Field(False, description="Only the films that you have not rated, seen or hidden.")


class TasteMatchOut(Schema):
    shared_film_count: int
    close_film_count: int = Field(description="Of the shared films, those rated within half a star.")
    correlation: float | None = Field(description="Null under ten shared films, or if either's stars are all equal.")
    low: float | None = Field(description="With `high`, the correlation's 80% interval.")
    high: float | None
    verdict: str


class MemberOut(Schema):
    username: str
    rating_count: int
    taste_match: TasteMatchOut | None = Field(description="With you. Null for yourself.")


class ListedMemberOut(MemberOut):
    is_clubmate: bool


class MembersOut(Schema):
    members: list[ListedMemberOut]


class SharedRatingOut(Schema):
    film: FilmOut
    your_stars: float
    their_stars: float


class MemberDetailsOut(MemberOut):
    agreements: list[SharedRatingOut]
    disagreements: list[SharedRatingOut]


class FavoriteOut(FilmOut):
    stars: float


class FavoritesOut(Schema):
    films: list[FavoriteOut]


class ReviewOut(Schema):
    watched_on: date | None
    stars: float | None
    review: str = Field(description="As written. Not safe as HTML.")
    review_html: str = Field(description="Sanitized.")
    is_rewatch: bool
    is_spoiler: bool


class SharedViewingOut(ReviewOut):
    film: FilmOut | None = Field(description="Null if the film is not in the catalogue.")
    title: str
    year: int | None


class SharedViewingsOut(Schema):
    viewings: list[SharedViewingOut]


class NamedRatingOut(Schema):
    username: str
    is_clubmate: bool
    stars: float | None = Field(description="Null if the member only reviewed the film.")
    reviews: list[ReviewOut]


class NamedRatingsOut(Schema):
    rating_count: int
    rating_mean: float | None
    ratings: list[NamedRatingOut]


@router.get("/members", response=MembersOut)
def list_named_members(request: MemberRequest, query: Query[MembersIn]) -> dict[str, Any]:
    summaries = directory.list_named_members(get_history(request.user), query.q.strip(), query.rows)
    return {"members": [summary._asdict() | {"username": summary.member.username} for summary in summaries]}


@router.get("/members/@{username}", response=MemberDetailsOut)
def read_a_member(request: MemberRequest, username: str) -> dict[str, Any]:
    member = _get_member_or_404(request, username)
    comparison = profile.compare_with_viewer(member, get_history(request.user))
    return {
        "username": member.username,
        "rating_count": comparison.rating_count,
        "taste_match": comparison.taste_match,
        "agreements": list(map(_serialize_shared_rating, comparison.agreements)),
        "disagreements": list(map(_serialize_shared_rating, comparison.disagreements)),
    }


@router.get("/members/@{username}/favorites", response=FavoritesOut)
def list_member_favorites(request: MemberRequest, username: str, query: Query[FavoritesIn]) -> dict[str, Any]:
    stars_by_film = profile.get_favorite_stars(_get_member_or_404(request, username))
    if query.unseen:
        stars_by_film = profile.exclude_seen_films(stars_by_film, get_history(request.user))
    favorites = profile.load_rated_films(stars_by_film, query.rows)
    return {"films": [serialize_film(film) | {"stars": stars} for film, stars in favorites]}


@router.get("/members/@{username}/viewings", response=SharedViewingsOut)
def list_member_viewings(request: MemberRequest, username: str, query: Query[PaginationIn]) -> dict[str, Any]:
    entries = profile.list_shared_entries(_get_member_or_404(request, username), query.rows)
    viewings = [
        _serialize_review(entry.viewing)
        | {"film": entry.film and serialize_film(entry.film), "title": entry.title, "year": entry.year}
        for entry in entries
    ]
    return {"viewings": viewings}


@router.get("/films/{film}/ratings", response=NamedRatingsOut)
def list_named_ratings(request: MemberRequest, film: FilmPathParameter, query: Query[PaginationIn]) -> dict[str, Any]:
    film_id = resolve_film_or_404(request, film).id
    ratings = film_ratings.find_named_ratings(request.user.pk, film_id)
    mean, reviews = film_ratings.compute_mean(ratings), film_ratings.get_reviews_by_member(ratings[query.rows], film_id)
    return {
        "rating_count": mean.rating_count if mean else 0,
        "rating_mean": mean.stars if mean else None,
        "ratings": [
            rating._asdict() | {"reviews": list(map(_serialize_review, reviews[rating.member_id]))}
            for rating in ratings[query.rows]
        ],
    }


def _get_member_or_404(request: MemberRequest, username: str) -> User:
    try:
        return directory.get_named_member_or_404(request.user, username)
    except Http404:
        raise HttpError(404, "username: there is no such named member.") from None


def _serialize_shared_rating(rating: SharedRating) -> dict[str, Any]:
    return {"film": serialize_film(rating.film), "your_stars": rating.member_stars, "their_stars": rating.rater_stars}


def _serialize_review(viewing: Viewing) -> dict[str, Any]:
    fields = {name: getattr(viewing, name) for name in ReviewOut.model_fields.keys() - {"review_html"}}
    return fields | {"review_html": render_review(viewing.review)}
