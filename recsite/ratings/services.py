"""Every write to a member's ratings, flags and privacy level."""

import time
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from recsite.accounts.models import User
from recsite.core import sql
from recsite.jobs.queue import enqueue_recompute
from recsite.ratings.aggregates import refresh_member_aggregates
from recsite.ratings.models import FilmFlag, Rater, Rating

SCALE_MESSAGE = "Stars run from 0.5 to 5, in halves."
UPSERT_RATING = """
    INSERT INTO ratings_rating (rater_id, film_id, half_stars, timestamp)
    VALUES ((SELECT id FROM ratings_rater WHERE member_id = %s), %s, %s, %s)
    ON CONFLICT (rater_id, film_id) DO UPDATE SET half_stars = excluded.half_stars, timestamp = excluded.timestamp
"""
DELETE_RATING = """
    DELETE FROM ratings_rating WHERE rater_id = (SELECT id FROM ratings_rater WHERE member_id = %s) AND film_id = %s
"""
DELETE_FLAG = """
    DELETE FROM ratings_filmflag WHERE member_id = %s AND kind = %s AND film_id = %s RETURNING film_id, timestamp
"""
INCREMENT_REVISION = f"""
    UPDATE ratings_rater SET revision = revision + 1
    WHERE member_id = (SELECT id FROM accounts_user WHERE id = %s AND privacy != '{User.Privacy.PRIVATE}') RETURNING id
"""


class TimestampedRating(NamedTuple):
    stars: float
    timestamp: int | None  # Unix time; None if unknown


def to_half_stars(stars: float) -> int:
    if stars * 2 not in range(1, 11):
        raise ValueError(SCALE_MESSAGE)
    return int(stars * 2)


def rate_film(member: User, film_id: int, stars: float) -> None:
    save_rating(member, film_id, TimestampedRating(stars, int(time.time())))


def save_rating(member: User, film_id: int, rating: TimestampedRating | None) -> None:
    """Upsert `rating`, or delete the member's rating of the film if it is None."""
    save_ratings(member, {film_id: rating})


@transaction.atomic
def save_ratings(member: User, ratings: Mapping[int, TimestampedRating | None]) -> None:
    """Like `save_rating`, for `ratings` by film id."""
    upserts = [
        (member.pk, film_id, to_half_stars(rating.stars), rating.timestamp)
        for film_id, rating in ratings.items()
        if rating
    ]
    sql.execute_many(UPSERT_RATING, upserts)
    sql.execute_many(DELETE_RATING, [(member.pk, film_id) for film_id, rating in ratings.items() if not rating])
    _publish_changes(member, ratings)


def _publish_changes(member: User, film_ids: Collection[int]) -> None:
    """Increment the rater's revision and refresh the aggregates of `film_ids`, unless `member` is private."""
    if film_ids and sql.fetch_rows(INCREMENT_REVISION, [member.pk]):
        refresh_member_aggregates(film_ids)


def add_flag(member: User, kind: str, film_id: int) -> None:
    add_flags(member, kind, {film_id: int(time.time())})


def add_flags(member: User, kind: str, timestamps: Mapping[int, int | None]) -> None:
    """Flag the films in `timestamps`, which is keyed by film id. An existing flag keeps its timestamp."""
    flags = [
        FilmFlag(member=member, kind=kind, film_id=film_id, timestamp=timestamp)
        for film_id, timestamp in timestamps.items()
    ]
    FilmFlag.objects.bulk_create(flags, ignore_conflicts=True)


def remove_flags(member: User, kind: str, film_ids: Iterable[int]) -> None:
    FilmFlag.objects.filter(member=member, kind=kind, film_id__in=film_ids).delete()


def remove_from_watchlist(member: User, film_id: int) -> dict[int, int | None]:
    """Return what was removed, as the `timestamps` with which `add_flags` restores it.

    It follows a rating or a viewing that the member enters. An import must not call it: its undo log could not
    restore the flag.
    """
    return dict(sql.fetch_rows(DELETE_FLAG, [member.pk, FilmFlag.Kind.WATCHLIST.value, film_id]))


@transaction.atomic
def enter_rating(member: User, film_id: int, rating: TimestampedRating) -> dict[int, int | None]:
    """Save a rating that the member has entered on a page or through the API. See `remove_from_watchlist`."""
    save_rating(member, film_id, rating)
    return remove_from_watchlist(member, film_id)


@transaction.atomic
def set_privacy(member: User, privacy: str) -> None:
    member.privacy = privacy
    if User.objects.filter(pk=member.pk).exclude(privacy=privacy).update(privacy=privacy):
        Rater.objects.filter(member=member).update(revision=F("revision") + 1)
        refresh_member_aggregates(Rating.objects.filter(rater__member=member).values_list("film", flat=True))
        if not member.shares_ratings:
            enqueue_recompute()  # the models still hold their ratings
