"""Every write to a member's diary: the bulk writes of an import, and the entries that a member makes one by one."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import batched
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from recsite.accounts.locking import lock_member
from recsite.accounts.models import User
from recsite.diary.models import NEWEST_FIRST, Viewing
from recsite.diary.text import build_search_text, clean_review, clean_tags
from recsite.ratings.models import FilmFlag
from recsite.ratings.queries import get_rating
from recsite.ratings.services import TimestampedRating, add_flags, remove_from_watchlist, save_rating

ROWS_PER_STATEMENT = 500
EDITABLE_FIELDS = ["watched_on", "half_stars", "is_rewatch", "is_spoiler", "is_private", "tags", "review"]
MIN_VIEWING_DATE = date(1895, 1, 1)


class LogResult(NamedTuple):
    """What `log_viewing` changed, as JSON-serializable values, which is all that `undo_logging` needs."""

    viewing_id: int
    is_created: bool
    saved_rating: TimestampedRating | None = None
    replaced_rating: TimestampedRating | None = None
    left_watchlist: bool = False
    watchlist_timestamp: int | None = None


def clean_viewing_date(watched_on: date) -> date:
    """Tomorrow is allowed, because the member's time zone may be ahead of the site's."""
    if watched_on > timezone.localdate() + timedelta(days=1):
        raise ValidationError("This date is in the future.")
    if watched_on < MIN_VIEWING_DATE:
        raise ValidationError(f"This date is before {MIN_VIEWING_DATE.year}.")
    return watched_on


def prefill_viewing(member: User, film_id: int, last_viewing: Viewing | None) -> Viewing:
    """Return an unsaved viewing for today, with the member's current stars. It is private if `last_viewing` is."""
    rating = get_rating(member, film_id)
    viewing = Viewing(film_id=film_id, watched_on=timezone.localdate())
    if last_viewing:
        viewing.is_rewatch, viewing.is_private = True, last_viewing.is_private
    viewing.stars = rating.stars if rating else None
    return viewing


@transaction.atomic
def log_viewing(member: User, viewing: Viewing) -> LogResult:
    """Insert `viewing`, take its film off the watchlist, and rate the film if this is its newest viewing.

    If the diary has an identical entry, this is a repeated submit: `viewing` gets that entry's id and nothing changes.
    """
    assert viewing.film_id is not None
    lock_member(member.pk)
    clean_viewing(viewing)
    for stored in member.viewings.filter(film=viewing.film_id, watched_on=viewing.watched_on):
        if all(getattr(stored, name) == getattr(viewing, name) for name in EDITABLE_FIELDS):
            viewing.pk = stored.pk
            return LogResult(stored.pk, is_created=False)
    create_viewings(member, [viewing])
    saved_rating, replaced_rating = _apply_stars(member, viewing)
    removed_flags = remove_from_watchlist(member, viewing.film_id)
    return LogResult(
        viewing.pk, True, saved_rating, replaced_rating, bool(removed_flags), removed_flags.get(viewing.film_id)
    )


@transaction.atomic
def undo_logging(member: User, film_id: int, result: LogResult) -> None:
    """Reverse `result`, once. A rating that the member has changed since then is kept."""
    deleted_count, _ = member.viewings.filter(pk=result.viewing_id, film=film_id).delete()
    if not deleted_count:
        return
    if result.saved_rating and get_rating(member, film_id) == tuple(result.saved_rating):
        save_rating(member, film_id, result.replaced_rating and TimestampedRating(*result.replaced_rating))
    if result.left_watchlist:
        add_flags(member, FilmFlag.Kind.WATCHLIST, {film_id: result.watchlist_timestamp})


@transaction.atomic
def edit_viewing(member: User, viewing: Viewing) -> TimestampedRating | None:
    """Save `viewing`. If it is the film's newest and its stars have changed, rate the film and return that rating."""
    has_new_stars = not member.viewings.filter(pk=viewing.pk, half_stars=viewing.half_stars).exists()
    update_viewings([viewing])
    return _apply_stars(member, viewing)[0] if has_new_stars else None


def _apply_stars(member: User, viewing: Viewing) -> tuple[TimestampedRating | None, TimestampedRating | None]:
    """Return the rating that was saved and the one that it replaced. The rating is the member's current opinion."""
    if not (viewing.stars and viewing.film_id):
        return None, None
    newest_id = member.viewings.filter(film=viewing.film_id).order_by(*NEWEST_FIRST).values_list("id", flat=True)[0]
    current_rating = get_rating(member, viewing.film_id)
    if newest_id != viewing.pk or (current_rating and current_rating.stars == viewing.stars):
        return None, None
    rating = TimestampedRating(viewing.stars, int(time.time()))
    save_rating(member, viewing.film_id, rating)
    return rating, current_rating


def clean_viewing(viewing: Viewing) -> None:
    """Normalize the review and tags, and derive the search text. Raise `ValidationError` if either is too long."""
    viewing.review, viewing.tags = clean_review(viewing.review), clean_tags(viewing.tags)
    viewing.search_text = build_search_text(viewing.title, viewing.review, viewing.tags)


def create_viewings(member: User, viewings: Sequence[Viewing]) -> list[Viewing]:
    """Clean and insert unsaved `viewings`, and return them with their ids. Changes no rating and no flag."""
    for viewing in viewings:
        viewing.member = member
        clean_viewing(viewing)
    return Viewing.objects.bulk_create(viewings, batch_size=ROWS_PER_STATEMENT)


def update_viewings(viewings: Sequence[Viewing]) -> None:
    """Clean and save the `EDITABLE_FIELDS` of stored `viewings`. Changes no rating and no flag."""
    for viewing in viewings:
        clean_viewing(viewing)
    Viewing.objects.bulk_update(viewings, [*EDITABLE_FIELDS, "search_text"], batch_size=ROWS_PER_STATEMENT)


def set_diary_privacy(member: User, *, is_private: bool) -> None:
    """Set `is_private` on every entry that `member` has now."""
    member.viewings.exclude(is_private=is_private).update(is_private=is_private)


@transaction.atomic
def assign_films(member: User, film_ids: Mapping[int, int | None]) -> None:
    """Set the film of each viewing in `film_ids`, which is keyed by viewing id. None makes it unmatched."""
    viewings = [Viewing(pk=viewing_id, film_id=film_id) for viewing_id, film_id in film_ids.items()]
    member.viewings.all().bulk_update(viewings, ["film"], batch_size=ROWS_PER_STATEMENT)


@transaction.atomic
def delete_viewings(member: User, viewing_ids: Iterable[int]) -> None:
    """Ignores the ids of other members' viewings. Changes no rating and no flag."""
    for batch in batched(viewing_ids, ROWS_PER_STATEMENT):
        member.viewings.filter(pk__in=batch).delete()
