"""Lookup and creation of member-added films, which are pending until staff approve them."""

from collections.abc import Sequence

from recsite.accounts.models import User
from recsite.catalog.matching import Matcher, find_candidate_ids
from recsite.catalog.models import TITLE_KEY_FIELDS, Film, Title, make_stored_keys
from recsite.catalog.titles import make_title_key
from recsite.core.errors import InputError
from recsite.member_data.models import ImportRow

MAX_PENDING_FILMS = 2000
MAX_SIMILAR_FILMS = 5


def find_similar_films(member: User, title: str, year: int) -> list[Film]:
    """Return the films visible to `member` that `title` and `year` may name, best first."""
    matcher = Matcher(Film.objects.visible_to(member.pk), find_candidate_ids([title], []))
    candidates = matcher.match_record(title, year, {}).candidates[:MAX_SIMILAR_FILMS]
    films = Film.objects.in_bulk([candidate.pk for candidate in candidates])
    return [films[candidate.pk] for candidate in candidates if candidate.pk in films]


def find_added_film(member: User, title: str, year: int) -> Film | None:
    """Return the pending film of exactly this `title` and `year` that `member` has added before."""
    return member.added_films.filter(status=Film.Status.PENDING, year=year, titles__key=make_title_key(title)).first()


def get_or_create_films(member: User, rows: Sequence[ImportRow]) -> list[Film]:
    """Return a pending film of `member` for each of `rows`, creating those that do not exist."""
    films = {_get_identity_key(film): film for film in member.added_films.filter(status=Film.Status.PENDING)}
    new_films = []
    for row in rows:
        if _get_identity_key(row) not in films:
            # No MovieLens id: it is unique, and another member may add the same film.
            film = Film(title=row.title, year=row.year, imdb_id=row.imdb_id, tmdb_id=row.tmdb_id)
            film.status, film.added_by = Film.Status.PENDING, member
            new_films.append(films.setdefault(_get_identity_key(row), film))
    if new_films and len(films) > MAX_PENDING_FILMS:
        raise InputError(
            f"At most {MAX_PENDING_FILMS:,} of your films can await approval at a time, "
            f"and this would make {len(films):,}. Add fewer, or ask the staff to approve some."
        )
    Film.objects.bulk_create(new_films)
    Title.objects.bulk_create(
        Title(film=film, text=film.title, **dict(zip(TITLE_KEY_FIELDS, make_stored_keys(film.title), strict=True)))
        for film in new_films
    )
    return [films[_get_identity_key(row)] for row in rows]


def assign_pending_films(member: User, rows: Sequence[ImportRow]) -> None:
    for row, film in zip(rows, get_or_create_films(member, rows), strict=True):
        row.film_id, row.is_manual_match = film.pk, True


def match_added_films(member: User, rows: Sequence[ImportRow]) -> None:
    """Match each of `rows` to the visible film with its title, year and ids that `member` has added, if any."""
    films = {_get_identity_key(film): film for film in Film.objects.visible_to(member.pk).filter(added_by=member)}
    for row in rows:
        if film := films.get(_get_identity_key(row)):
            row.film_id, row.is_manual_match = film.pk, True


def _get_identity_key(film: Film | ImportRow) -> tuple[object, ...]:
    return make_title_key(film.title), film.year, film.imdb_id, film.tmdb_id
