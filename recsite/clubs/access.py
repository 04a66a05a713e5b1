"""Fetch a club and check the caller's access in one call."""

from django.core.exceptions import PermissionDenied
from django.http import Http404

from recsite.clubs.models import Membership


def get_membership_or_404(member_id: int | None, club_id: int, *, organizer_only: bool = False) -> Membership:
    """An outsider gets the same answer as for a club that does not exist."""
    membership = Membership.objects.select_related("club").filter(member=member_id or 0, club__pk=club_id).first()
    if membership is None:
        raise Http404("You belong to no such club.")
    if organizer_only and not membership.is_organizer:
        raise PermissionDenied("Only an organiser of this club can do that.")
    return membership
