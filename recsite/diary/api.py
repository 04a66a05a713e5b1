"""API endpoints for a member's diary."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils import timezone
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError
from pydantic import AfterValidator, ConfigDict

from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.browse.api import resolve_film_or_404
from recsite.browse.schemas import (
    EXAMPLE_FILM,
    NOT_BOOLEAN,
    FilmOut,
    FilmReference,
    PaginationIn,
    build_example_config,
    serialize_film,
)
from recsite.diary import queries, services
from recsite.diary.models import Viewing
from recsite.diary.queries import MAX_QUERY_LENGTH, DiaryEntry, DiaryFilter
from recsite.diary.text import clean_review, clean_tags, render_review

router = Router(auth=TokenAuth(), tags=["me"])


def _validate_with(clean: Callable[[Any], Any]) -> AfterValidator:
    """Adapt a function that raises Django's `ValidationError`, so that the response names the field."""

    def validate(value: Any) -> Any:
        try:
            return clean(value)
        except ValidationError as error:
            raise ValueError(error.messages[0]) from None

    return AfterValidator(validate)


QueryText = Annotated[str, Field(max_length=MAX_QUERY_LENGTH, pattern=r"^[^\x00]*$")]


class ViewingsIn(PaginationIn):
    q: QueryText = Field("", description="Part of a title, or words of a review and its tags.")
    tag: QueryText = ""
    year: int | None = Field(None, ge=1, le=9999)
    month: int | None = Field(None, ge=1, le=12)
    film: str = Field("", description="A film reference.")
    reviews: bool = Field(False, description="Only the viewings that have a review.")


class ViewingChangesIn(Schema):
    model_config = ConfigDict(extra="forbid") | build_example_config(stars=4.5)

    watched_on: Annotated[date, _validate_with(services.clean_viewing_date)] | None = Field(
        None, description="Null for an undated review. A new viewing without it is dated today."
    )
    stars: Annotated[float, Field(ge=0.5, le=5, multiple_of=0.5, allow_inf_nan=False), NOT_BOOLEAN] | None = None
    review: Annotated[str, _validate_with(clean_review)] = ""
    tags: Annotated[list[str], _validate_with(clean_tags)] = []
    is_rewatch: bool = False
    is_spoiler: bool = False
    is_private: bool = False


class ViewingIn(ViewingChangesIn):
    model_config = build_example_config(film=EXAMPLE_FILM, stars=4.5)

    film: FilmReference


class ViewingOut(Schema):
    id: int
    film: FilmOut | None = Field(description="Null if the film is not in the catalogue.")
    title: str
    year: int | None
    watched_on: date | None
    stars: float | None
    review: str = Field(description="As written. Not safe as HTML.")
    review_html: str = Field(description="Sanitized.")
    tags: list[str]
    is_rewatch: bool
    is_spoiler: bool
    is_private: bool


class ViewingsOut(Schema):
    viewings: list[ViewingOut]


@router.get("/me/viewings", response=ViewingsOut)
def list_your_viewings(request: MemberRequest, query: Query[ViewingsIn]) -> dict[str, Any]:
    film_id = resolve_film_or_404(request, query.film).id if query.film else None
    diary_filter = DiaryFilter(query.q.strip(), query.tag, query.year, query.month, film_id, query.reviews)
    entries = queries.build_entries(request.user, queries.find_viewings(request.user, diary_filter)[query.rows])
    return {"viewings": list(map(_serialize_entry, entries))}


@router.post("/me/viewings", response={200: ViewingOut, 201: ViewingOut})
def log_a_viewing(request: MemberRequest, body: ViewingIn) -> Status[dict[str, Any]]:
    """Answers 200 with the stored viewing if it is identical, so a retry is safe."""
    film = resolve_film_or_404(request, body.film)
    viewing = _apply_changes(Viewing(film_id=film.id, watched_on=timezone.localdate()), body)
    result = services.log_viewing(request.user, viewing)
    return Status(201 if result.is_created else 200, _serialize_entry(DiaryEntry(viewing, film)))


@router.get("/me/viewings/{int:viewing_id}", response=ViewingOut)
def read_a_viewing(request: MemberRequest, viewing_id: int) -> dict[str, Any]:
    return _serialize_entry(_get_entry_or_404(request, viewing_id))


@router.patch("/me/viewings/{int:viewing_id}", response=ViewingOut)
def edit_a_viewing(request: MemberRequest, viewing_id: int, body: ViewingChangesIn) -> dict[str, Any]:
    entry = _get_entry_or_404(request, viewing_id)
    services.edit_viewing(request.user, _apply_changes(entry.viewing, body))
    return _serialize_entry(entry)


@router.delete("/me/viewings/{int:viewing_id}", response={204: None})
def delete_a_viewing(request: MemberRequest, viewing_id: int) -> Status[None]:
    services.delete_viewings(request.user, [_get_entry_or_404(request, viewing_id).viewing.pk])
    return Status(204, None)


def _get_entry_or_404(request: MemberRequest, viewing_id: int) -> DiaryEntry:
    try:
        return queries.get_own_entry_or_404(request.user, viewing_id)
    except Http404:
        raise HttpError(404, "viewing_id: there is no such viewing.") from None


def _apply_changes(viewing: Viewing, body: ViewingChangesIn) -> Viewing:
    for name in body.model_fields_set & ViewingChangesIn.model_fields.keys():
        setattr(viewing, name, getattr(body, name))
    return viewing


def _serialize_entry(entry: DiaryEntry) -> dict[str, Any]:
    viewing = entry.viewing
    return {name: getattr(viewing, name) for name in ViewingChangesIn.model_fields} | {
        "id": viewing.pk,
        "film": entry.film and serialize_film(entry.film),
        "title": entry.title,
        "year": entry.year,
        "review_html": render_review(viewing.review),
    }
