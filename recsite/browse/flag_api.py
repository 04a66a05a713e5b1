"""API endpoints for a member's watchlist, likes, and seen and hidden films."""

from datetime import UTC, datetime
from typing import Any

from django.db.models import F
from ninja import Query, Router, Schema, Status

from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.browse.api import resolve_film_or_404
from recsite.browse.schemas import FilmOut, FilmPathParameter, PaginationIn, serialize_film
from recsite.catalog.queries import get_film_summaries
from recsite.ratings.models import FilmFlag
from recsite.ratings.services import add_flag, remove_flags

KINDS_BY_PATH = {
    "watchlist": FilmFlag.Kind.WATCHLIST,
    "seen": FilmFlag.Kind.SEEN,
    "hidden": FilmFlag.Kind.HIDDEN,
    "likes": FilmFlag.Kind.LIKED,
}

router = Router(auth=TokenAuth(), tags=["me"])


class FlaggedFilmOut(FilmOut):
    added_at: datetime | None


class FlaggedFilmsOut(Schema):
    films: list[FlaggedFilmOut]


def _register_endpoints(path: str, kind: str) -> None:
    def list_films(request: MemberRequest, pagination: Query[PaginationIn]) -> dict[str, Any]:
        flags = request.user.film_flags.filter(kind=kind).order_by(F("timestamp").desc(nulls_last=True), "-id")
        timestamps = dict(flags.values_list("film_id", "timestamp")[pagination.rows])
        films = get_film_summaries(list(timestamps), request.user.pk, include_withdrawn=True)
        return {"films": [serialize_film(film) | {"added_at": _to_datetime(timestamps[film.id])} for film in films]}

    def add_film(request: MemberRequest, film: FilmPathParameter) -> Status[None]:
        add_flag(request.user, kind, resolve_film_or_404(request, film).id)
        return Status(204, None)

    def remove_film(request: MemberRequest, film: FilmPathParameter) -> Status[None]:
        remove_flags(request.user, kind, [resolve_film_or_404(request, film).id])
        return Status(204, None)

    url = f"/me/{path}"
    router.get(url, response=FlaggedFilmsOut, **_name_operation(f"list_your_{path}"))(list_films)
    router.put(f"{url}/{{film}}", response={204: None}, **_name_operation(f"add_to_{path}"))(add_film)
    router.delete(f"{url}/{{film}}", response={204: None}, **_name_operation(f"remove_from_{path}"))(remove_film)


def _name_operation(name: str) -> dict[str, Any]:
    """django-ninja derives these from the view's name, which the four lists share."""
    return {"operation_id": name, "url_name": name, "summary": name.replace("_", " ").title()}


def _to_datetime(timestamp: int | None) -> datetime | None:
    return None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)


for _path, _kind in KINDS_BY_PATH.items():
    _register_endpoints(_path, _kind)
