"""Fetch a night, its club's members and its films, each with its access check."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models.functions import Lower
from django.http import Http404

from recsite.catalog.models import Film
from recsite.clubs.models import Club, Membership
from recsite.nights.models import Night

MIN_ATTENDEE_COUNT = 2
NOT_FOUND_MESSAGE = "Your clubs have no such film night."


def get_night_or_404(member_id: int, night_id: int) -> tuple[Night, Membership]:
    """Return the night and the member's membership of its club. An outsider gets the answer for a missing night."""
    night = Night.objects.select_related("club").filter(pk=night_id).first()
    if night and (membership := night.club.memberships.filter(member=member_id).first()):
        return night, membership
    raise Http404(NOT_FOUND_MESSAGE)


def can_manage_night(night: Night, membership: Membership) -> bool:
    return membership.is_organizer or night.creator_id == membership.pk


def require_manager(night: Night, membership: Membership) -> None:
    if not can_manage_night(night, membership):
        raise PermissionDenied("Only whoever planned this night, or an organiser, can do that.")


def get_active_memberships(club: Club) -> list[Membership]:
    memberships = club.memberships.filter(member__is_active=True).select_related("member")
    return list(memberships.order_by(Lower("member__username")))


def resolve_attendees(club: Club, member_ids: Collection[int]) -> list[Membership]:
    """Raise a `ValidationError` for `attendees` unless `member_ids` are enough distinct members of `club`."""
    distinct_ids = set(member_ids)
    memberships = [membership for membership in get_active_memberships(club) if membership.member_id in distinct_ids]
    if len(memberships) < len(distinct_ids):
        raise ValidationError({"attendees": "One of these people is not in the club."})
    if len(memberships) < MIN_ATTENDEE_COUNT:
        raise ValidationError({"attendees": "Choose at least two people."})
    return memberships


def require_shared_films(film_ids: Collection[int], field_name: str) -> None:
    """Raise a `ValidationError` for `field_name` unless every member may see the films."""
    if Film.objects.listed_among(film_ids).count() < len(set(film_ids)):
        message = "A film that is withdrawn, or still awaits approval, cannot be added to a night."
        raise ValidationError({field_name: message})
