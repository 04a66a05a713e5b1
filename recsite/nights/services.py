"""Planning a night. Each write is idempotent, so a repeated submit acts once."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from recsite.clubs.models import Club, Membership
from recsite.clubs.services import lock_club
from recsite.nights.access import require_manager, require_shared_films, resolve_attendees
from recsite.nights.models import MAX_LOCATION_LENGTH, MAX_NIGHT_NAME_LENGTH, Attendance, Candidate, Night
from recsite.nights.votes import lock_night
from recsite.tabular.values import clean_text

MAX_CANDIDATE_COUNT, MAX_PLANNED_NIGHT_COUNT = 24, 60
MIN_YEAR, MAX_YEAR = 2000, 2100


class NightPlan(NamedTuple):
    """Several `film_ids` are put to a vote, which closes at `closes_at` or else at `starts_at`."""

    film_ids: Sequence[int]
    attendee_ids: Collection[int]  # member ids
    starts_at: datetime
    time_zone: str
    closes_at: datetime | None = None
    name: str = ""
    location: str = ""


@cache
def get_time_zone_names() -> list[str]:
    return sorted({*available_timezones(), settings.TIME_ZONE} - {"localtime", "Factory"})


def get_latest_time_zone(club: Club) -> str | None:
    return club.nights.exclude(starts_at=None).order_by("id").values_list("time_zone", flat=True).last()


@transaction.atomic
def create_night(membership: Membership, plan: NightPlan) -> tuple[Night, bool]:
    """Return the night and whether it is new. A planned night with the same name, start and films is returned as is."""
    club, plan = membership.club, _clean_plan(plan)
    lock_club(club.pk)
    planned_nights = club.nights.filter(film=None, is_canceled=False)
    for night in planned_nights.filter(starts_at=plan.starts_at, name=plan.name):
        if set(night.candidates.values_list("film", flat=True)) == set(plan.film_ids):
            return night, False
    if planned_nights.count() >= MAX_PLANNED_NIGHT_COUNT:
        raise ValidationError(f"A club can have {MAX_PLANNED_NIGHT_COUNT} planned nights. Record or cancel one first.")
    night = Night(club=club, creator=membership)
    _apply_plan(night, plan, stored_film_ids=set())
    return night, True


@transaction.atomic
def update_night(night: Night, membership: Membership, plan: NightPlan) -> None:
    """A closed vote stays closed if `plan.closes_at` is None. A time in the future reopens it, with its ballots."""
    require_manager(night, membership)
    _lock_planned_night(night)
    if night.is_vote_closed:
        plan = plan._replace(closes_at=plan.closes_at or night.closes_at)
    night.revision += 1
    _apply_plan(night, _clean_plan(plan), set(night.candidates.values_list("film", flat=True)))


@transaction.atomic
def set_canceled(night: Night, membership: Membership, is_canceled: bool) -> None:
    require_manager(night, membership)
    _lock_planned_night(night)
    if night.is_canceled != is_canceled:
        night.is_canceled, night.revision = is_canceled, night.revision + 1
        night.save()


@transaction.atomic
def delete_night(night: Night, membership: Membership) -> None:
    """The attendees' diary entries and ratings are their own, and stay."""
    require_manager(night, membership)
    lock_night(night)
    night.delete()


@transaction.atomic
def set_attending(night: Night, membership: Membership, is_attending: bool) -> None:
    """Withdrawing deletes the member's ballot."""
    _lock_planned_night(night)
    if is_attending:
        night.attendances.get_or_create(membership=membership)
    else:
        night.attendances.filter(membership=membership).delete()


def replace_attendees(night: Night, attendees: Collection[Membership]) -> None:
    """Those who stay keep their ballots and replies."""
    night.attendances.exclude(membership__in=attendees).delete()
    attendances = [Attendance(night=night, membership=membership) for membership in attendees]
    Attendance.objects.bulk_create(attendances, ignore_conflicts=True)


def _lock_planned_night(night: Night) -> None:
    lock_night(night)
    if night.is_screened:
        raise ValidationError("This night’s screening is already recorded.")


def _clean_plan(plan: NightPlan) -> NightPlan:
    film_ids = list(dict.fromkeys(plan.film_ids))
    if not 1 <= len(film_ids) <= MAX_CANDIDATE_COUNT:
        raise ValidationError({"films": f"Choose from 1 to {MAX_CANDIDATE_COUNT} films."})
    if plan.time_zone not in get_time_zone_names():
        raise ValidationError({"time_zone": "This is not the name of a time zone, such as Europe/London."})
    starts_at = _clean_time(plan.starts_at, "starts_at")
    return plan._replace(
        film_ids=film_ids,
        starts_at=starts_at,
        closes_at=_clean_time(plan.closes_at or starts_at, "closes_at") if len(film_ids) > 1 else None,
        name=clean_text(plan.name)[:MAX_NIGHT_NAME_LENGTH],
        location=clean_text(plan.location)[:MAX_LOCATION_LENGTH],
    )


def _clean_time(moment: datetime, field_name: str) -> datetime:
    if not MIN_YEAR <= moment.year <= MAX_YEAR:
        raise ValidationError({field_name: f"The year must be from {MIN_YEAR} to {MAX_YEAR}."})
    return moment.astimezone(UTC).replace(microsecond=0)


def _apply_plan(night: Night, plan: NightPlan, stored_film_ids: set[int]) -> None:
    attendees = resolve_attendees(night.club, plan.attendee_ids)
    require_shared_films(set(plan.film_ids) - stored_film_ids, "films")
    is_vote_changed = plan.closes_at != night.closes_at or set(plan.film_ids) != stored_film_ids
    if is_vote_changed and plan.closes_at and plan.closes_at <= timezone.now():
        raise ValidationError({"closes_at": "A new or changed vote needs a closing time in the future."})
    for name in ("name", "location", "time_zone", "starts_at", "closes_at"):
        setattr(night, name, getattr(plan, name))
    night.save()
    replace_attendees(night, attendees)
    # The order breaks ties, so it is fixed once the vote has closed.
    if not night.is_vote_closed:
        _replace_candidates(night, plan.film_ids)


def _replace_candidates(night: Night, film_ids: Sequence[int]) -> None:
    """Those that stay keep their votes, and lose their frozen totals."""
    night.candidates.exclude(film__in=film_ids).delete()
    Candidate.objects.bulk_create(
        [Candidate(night=night, film_id=film_id, position=position) for position, film_id in enumerate(film_ids, 1)],
        update_conflicts=True,
        unique_fields=["night", "film"],
        update_fields=["position", "final_approval_count", "final_veto_count"],
    )
