"""API endpoints for the custom lists of a member and of their clubs."""

from typing import Any

from ninja import Field, Query, Router, Schema, Status

from recsite.accounts.api import TokenAuth, translate_validation_error
from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.api import resolve_film_or_404
from recsite.browse.schemas import FilmOut, FilmPathParameter, PaginationIn, serialize_film
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Club
from recsite.diary.text import MAX_REVIEW_LENGTH
from recsite.lists import queries, services
from recsite.lists.models import MAX_LIST_NAME_LENGTH, FilmList

router = Router(auth=TokenAuth(), tags=["me"])


class ListIn(Schema):
    name: str = Field(min_length=1, max_length=MAX_LIST_NAME_LENGTH)
    description: str = Field("", max_length=MAX_REVIEW_LENGTH)
    is_ranked: bool = False
    is_shared: bool | None = Field(
        None, description="Whether signed-in members can read it while you are named. Ignored for a club's list."
    )


class ListOut(Schema):
    id: int
    name: str
    description: str
    is_ranked: bool
    is_shared: bool
    club_id: int | None = Field(description="Null for a list of your own.")
    film_count: int


class ListsOut(Schema):
    lists: list[ListOut]


class ItemIn(Schema):
    position: int | None = Field(
        None,
        ge=1,
        le=services.MAX_ITEMS_PER_LIST,
        strict=True,
        description="From 1. If left out, a new film goes last.",
    )
    note: str | None = Field(None, max_length=MAX_REVIEW_LENGTH)


class ClubNoteOut(Schema):
    username: str
    text: str


class ItemOut(Schema):
    position: int
    film: FilmOut | None = Field(description="Null for an imported film that the catalogue lacks.")
    title: str
    year: int | None
    note: str = Field(description="Your own.")
    club_notes: list[ClubNoteOut] = Field(description="In a club's list, every member's.")


class ListDetailOut(ListOut):
    items: list[ItemOut]


@router.get("/me/lists", response=ListsOut)
def list_your_lists(request: MemberRequest, pagination: Query[PaginationIn]) -> dict[str, Any]:
    return {"lists": list(queries.get_counted_lists(request.user.pk)[pagination.rows])}


@router.post("/me/lists", response={200: ListOut, 201: ListOut})
def create_list(request: MemberRequest, body: ListIn) -> Status[dict[str, Any]]:
    """Answers 200 with the existing list, unchanged, if you have one of that name."""
    return _create_list(request.user, body)


@router.get("/me/clubs/{int:club_id}/lists", response=ListsOut, tags=["clubs"])
def list_club_lists(request: MemberRequest, club_id: int, pagination: Query[PaginationIn]) -> dict[str, Any]:
    """Read and change each of them under `/me/lists/{list_id}`."""
    club = get_membership_or_404(request.user.pk, club_id).club
    return {"lists": list(queries.get_club_lists(club.pk)[pagination.rows])}


@router.post("/me/clubs/{int:club_id}/lists", response={200: ListOut, 201: ListOut}, tags=["clubs"])
def create_club_list(request: MemberRequest, club_id: int, body: ListIn) -> Status[dict[str, Any]]:
    """Answers 200 with the existing list, unchanged, if the club has one of that name."""
    return _create_list(get_membership_or_404(request.user.pk, club_id).club, body)


@router.get("/me/lists/{int:list_id}", response=ListDetailOut)
def read_list(request: MemberRequest, list_id: int, pagination: Query[PaginationIn]) -> dict[str, Any]:
    film_list = queries.get_editable_list_or_404(request.user.pk, list_id)
    entries = queries.get_entries(film_list, request.user.pk, pagination.rows)
    return _serialize_list(film_list) | {"items": _serialize_entries(film_list, entries, request.user)}


@router.put("/me/lists/{int:list_id}", response=ListOut)
def update_list(request: MemberRequest, list_id: int, body: ListIn) -> dict[str, Any]:
    with translate_validation_error():
        services.update_list(queries.get_editable_list_or_404(request.user.pk, list_id), **body.dict())
    return _serialize_list(queries.get_editable_list_or_404(request.user.pk, list_id))


@router.delete("/me/lists/{int:list_id}", response={204: None})
def delete_list(request: MemberRequest, list_id: int) -> Status[None]:
    services.delete_list(queries.get_editable_list_or_404(request.user.pk, list_id), request.user)
    return Status(204, None)


@router.put("/me/lists/{int:list_id}/films/{film}", response=ItemOut)
def put_list_item(request: MemberRequest, list_id: int, film: FilmPathParameter, body: ItemIn) -> dict[str, Any]:
    """Add a film, or move or annotate one that the list has."""
    film_list, summary = queries.get_editable_list_or_404(request.user.pk, list_id), resolve_film_or_404(request, film)
    with translate_validation_error():
        item = services.add_film(film_list, summary.id)
        services.update_item(item, request.user, rank=body.position, note=body.note)
    return _serialize_entries(film_list, [queries.ListEntry(queries.get_rank(item), item, summary)], request.user)[0]


@router.delete("/me/lists/{int:list_id}/films/{film}", response={204: None})
def delete_list_item(request: MemberRequest, list_id: int, film: FilmPathParameter) -> Status[None]:
    film_list = queries.get_editable_list_or_404(request.user.pk, list_id)
    film_list.items.filter(film=resolve_film_or_404(request, film).id).delete()
    return Status(204, None)


def _create_list(owner: User | Club, body: ListIn) -> Status[dict[str, Any]]:
    with translate_validation_error():
        film_list, is_new = services.create_list(owner, **body.dict(exclude_none=True))
    return Status(201 if is_new else 200, _serialize_list(film_list))


def _serialize_list(film_list: FilmList) -> dict[str, Any]:
    return vars(film_list) | {"film_count": film_list.items.count()}


def _serialize_entries(film_list: FilmList, entries: list[queries.ListEntry], viewer: User) -> list[dict[str, Any]]:
    notes = queries.get_club_notes(film_list, [entry.item for entry in entries])
    return [
        {
            "position": rank,
            "film": film and serialize_film(film),
            "title": (film or item).title,
            "year": (film or item).year,
            "note": dict(notes[item.pk]).get(viewer.username, item.note),
            "club_notes": [{"username": username, "text": text} for username, text in notes[item.pk]],
        }
        for rank, item, film in entries
    ]
