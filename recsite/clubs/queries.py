"""Reads of a member's clubs."""

from typing import TYPE_CHECKING, cast

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Lower

from recsite.clubs.models import Club, Membership

if TYPE_CHECKING:

    class OwnMembership(Membership):
        member_count: int
        partner_name: str | None  # as `get_partner_name` returns it


def get_own_memberships(member_id: int) -> QuerySet[OwnMembership]:
    """Clubs by name, then pairs."""
    clubmates = Membership.objects.filter(club=OuterRef("club"))
    partners = clubmates.filter(club__is_pair=True).exclude(member=member_id)
    memberships = (
        Membership.objects.filter(member=member_id)
        .select_related("club")
        .annotate(
            member_count=Subquery(clubmates.values("club").annotate(count=Count("*")).values("count")),
            partner_name=Subquery(partners.values("member__username")[:1]),
        )
        .order_by("club__is_pair", Lower("club__name"), "club_id")
    )
    return cast("QuerySet[OwnMembership]", memberships)


def get_memberships(club: Club) -> QuerySet[Membership]:
    """Organizers first, then by username."""
    return club.memberships.select_related("member").order_by("-is_organizer", Lower("member__username"))


def get_visible_invitation_url(membership: Membership, member_count: int) -> str | None:
    """Only an organizer sees the link, and only while the club has room."""
    club = membership.club
    return club.get_invitation_url() if membership.is_organizer and member_count < club.max_member_count else None


def get_partner_name(club: Club, member_id: int | None) -> str | None:
    """Return the username of a pair's other member. None for a club, and until the pair's link is accepted."""
    if not club.is_pair:
        return None
    return club.memberships.exclude(member=member_id or 0).values_list("member__username", flat=True).first()


def format_club_title(club: Club, partner_name: str | None) -> str:
    if not club.is_pair:
        return club.name
    return f"You and {partner_name or 'a friend'}"


def get_club_title(club: Club, member_id: int) -> str:
    """Return what `member_id` sees as the club's name. For a pair this takes a query."""
    return format_club_title(club, get_partner_name(club, member_id))
