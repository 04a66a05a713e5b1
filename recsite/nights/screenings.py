"""Recording a screening, and each attendee's reply to it. Only a member's own confirmation writes to their diary."""

from collections.abc import Collection
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from recsite.accounts.models import User
from recsite.catalog.queries import get_film_summaries
from recsite.clubs.models import Membership
from recsite.clubs.services import lock_club
from recsite.diary.models import Viewing
from recsite.diary.services import clean_viewing_date, edit_viewing, log_viewing
from recsite.nights.access import can_manage_night, require_shared_films, resolve_attendees
from recsite.nights.models import Attendance, Night
from recsite.nights.services import replace_attendees
from recsite.nights.votes import end_voting, lock_night
from recsite.ratings.queries import get_rating
from recsite.ratings.services import TimestampedRating, enter_rating


class Screening(NamedTuple):
    film_id: int
    screened_on: date
    attendee_ids: Collection[int]  # member ids


@transaction.atomic
def create_screening(membership: Membership, screening: Screening) -> tuple[Night, bool]:
    """Record a screening that had no plan. One of the same film on the same day is returned as is, with False."""
    club = membership.club
    lock_club(club.pk)
    if night := club.nights.filter(film=screening.film_id, screened_on=screening.screened_on).first():
        return night, False
    require_shared_films([screening.film_id], "film")
    night = Night(club=club, creator=membership, time_zone=settings.TIME_ZONE)
    _apply_screening(night, screening)
    return night, True


def can_record_screening(night: Night, membership: Membership) -> bool:
    """Any attendee may record it, but only a manager may correct the record."""
    return can_manage_night(night, membership) or (
        not night.is_screened and night.attendances.filter(membership=membership).exists()
    )


@transaction.atomic
def record_screening(night: Night, membership: Membership, screening: Screening) -> None:
    """Close the vote and record or correct the screening. A corrected film asks every attendee again."""
    lock_night(night)
    if not can_record_screening(night, membership):
        if (night.film_id, night.screened_on) == (screening.film_id, screening.screened_on):
            return  # a repeated submit, or a second attendee's
        raise PermissionDenied("Only whoever planned this night, or an organiser, can record that.")
    if night.is_canceled:
        raise ValidationError("This night is cancelled. Restore it first.")
    if night.film_id != screening.film_id:
        if not night.candidates.filter(film=screening.film_id).exists():
            require_shared_films([screening.film_id], "film")
        night.attendances.update(reply=Attendance.Reply.PENDING)
    end_voting(night)
    night.revision += 1
    _apply_screening(night, screening)


def _apply_screening(night: Night, screening: Screening) -> None:
    attendees = resolve_attendees(night.club, screening.attendee_ids)
    try:
        night.film_id, night.screened_on = screening.film_id, clean_viewing_date(screening.screened_on)
    except ValidationError as error:
        raise ValidationError({"screened_on": error.messages}) from None
    night.save()
    replace_attendees(night, attendees)


@transaction.atomic
def confirm_screening(night: Night, membership: Membership, stars: float | None) -> None:
    """Log the film once. An entry that the diary has for that film and day takes the `stars` instead."""
    attendance, member = _lock_attendance(night, membership), membership.member
    film_id, screened_on = night.film_id, night.screened_on
    if not (film_id and screened_on and get_film_summaries([film_id], member.pk, include_withdrawn=True)):
        raise ValidationError("This film is no longer in the catalogue.")
    if viewing := member.viewings.filter(film=film_id, watched_on=screened_on).order_by("id").last():
        viewing.stars = stars or viewing.stars
        edit_viewing(member, viewing)
    elif attendance.reply != Attendance.Reply.CONFIRMED:
        viewing = Viewing(film_id=film_id, watched_on=screened_on, is_rewatch=_is_rewatch(member, film_id, screened_on))
        viewing.stars = stars
        log_viewing(member, viewing)
    elif stars:
        # The member has deleted or redated the entry since confirming.
        enter_rating(member, film_id, TimestampedRating(stars, int(timezone.now().timestamp())))
    attendance.reply = Attendance.Reply.CONFIRMED
    attendance.save()


@transaction.atomic
def decline_screening(night: Night, membership: Membership) -> None:
    attendance = _lock_attendance(night, membership)
    attendance.reply = Attendance.Reply.DECLINED
    attendance.save()


def _lock_attendance(night: Night, membership: Membership) -> Attendance:
    lock_night(night)
    if not night.is_screened:
        raise ValidationError("This night’s screening is not recorded yet.")
    if not (attendance := night.attendances.filter(membership=membership).first()):
        raise PermissionDenied("You are not listed at this screening.")
    return attendance


def _is_rewatch(member: User, film_id: int, screened_on: date) -> bool:
    """A rating from the day of the screening or later is no evidence of an earlier viewing."""
    rating = get_rating(member, film_id)
    if rating and (rating.timestamp or 0) < datetime.combine(screened_on, time.min, UTC).timestamp():
        return True
    return member.viewings.filter(film=film_id, watched_on__lt=screened_on).exists()
