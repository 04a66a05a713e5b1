"""API endpoints for clubs and pairs. Their lists are in `recsite.lists.api`."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from recsite.accounts.api import TokenAuth, translate_validation_error
from recsite.accounts.auth import MemberRequest
from recsite.clubs import queries, services
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import MAX_CLUB_NAME_LENGTH, Club, Membership

router = Router(auth=TokenAuth(), tags=["clubs"])


class ClubIn(Schema):
    name: str = Field(min_length=1, max_length=MAX_CLUB_NAME_LENGTH)


class InvitationIn(Schema):
    invitation: str = Field(max_length=100, description="The `invitation` parameter of the link.")


class RoleIn(Schema):
    is_organizer: bool


class ClubOut(Schema):
    id: int
    name: str = Field(description="For a pair, `You and USERNAME`.")
    is_pair: bool
    is_organizer: bool = Field(description="Whether you are one. Both members of a pair are.")
    member_count: int


class ClubsOut(Schema):
    clubs: list[ClubOut]


class MembershipOut(Schema):
    id: int
    username: str = Field(alias="member.username")
    is_organizer: bool
    joined_at: datetime


class ClubDetailOut(ClubOut):
    members: list[MembershipOut]
    invitation_url: str | None = Field(description="Null unless you are an organiser and there is room.")


@router.get("/me/clubs", response=ClubsOut)
def list_your_clubs(request: MemberRequest) -> dict[str, Any]:
    return {"clubs": list(map(_serialize_membership, queries.get_own_memberships(request.user.pk)))}


@router.post("/me/clubs", response={200: ClubDetailOut, 201: ClubDetailOut})
def create_club(request: MemberRequest, body: ClubIn) -> Status[dict[str, Any]]:
    """Answers 200 with the existing club if you organise one of that name."""
    with translate_validation_error():
        return _respond_with_club(request, *services.create_club(request.user, body.name))


@router.post("/me/pairs", response={200: ClubDetailOut, 201: ClubDetailOut})
def create_pair(request: MemberRequest) -> Status[dict[str, Any]]:
    """Make a link for one other person. Answers 200 with the existing pair if you have a link that is not accepted."""
    with translate_validation_error():
        return _respond_with_club(request, *services.create_pair(request.user))


@router.post("/me/memberships", response={200: ClubDetailOut, 201: ClubDetailOut})
def join_club(request: MemberRequest, body: InvitationIn) -> Status[dict[str, Any]]:
    """Join a club or a pair. Your ratings, watchlist and seen films then shape its picks, and it sees your username."""
    with translate_validation_error():
        return _respond_with_club(request, *services.join_club(request.user, body.invitation))


@router.delete("/me/memberships/{int:club_id}", response={204: None})
def leave_club(request: MemberRequest, club_id: int) -> Status[None]:
    """Leaving a pair ends it for both."""
    services.leave_club(request.user, get_membership_or_404(request.user.pk, club_id).club_id)
    return Status(204, None)


@router.get("/me/clubs/{int:club_id}", response=ClubDetailOut)
def read_club(request: MemberRequest, club_id: int) -> dict[str, Any]:
    return _serialize_club(request, get_membership_or_404(request.user.pk, club_id).club)


@router.put("/me/clubs/{int:club_id}", response=ClubDetailOut)
def rename_club(request: MemberRequest, club_id: int, body: ClubIn) -> dict[str, Any]:
    club = _get_organized_club(request, club_id)
    with translate_validation_error():
        services.rename_club(club, body.name)
    return _serialize_club(request, club)


@router.delete("/me/clubs/{int:club_id}", response={204: None})
def delete_club(request: MemberRequest, club_id: int) -> Status[None]:
    _get_organized_club(request, club_id).delete()
    return Status(204, None)


@router.post("/me/clubs/{int:club_id}/invitation", response=ClubDetailOut)
def reset_club_invitation(request: MemberRequest, club_id: int) -> dict[str, Any]:
    club = _get_organized_club(request, club_id)
    services.reset_invitation(club)
    return _serialize_club(request, club)


@router.put("/me/clubs/{int:club_id}/members/{int:membership_id}", response=MembershipOut)
def set_club_role(request: MemberRequest, club_id: int, membership_id: int, body: RoleIn) -> Membership:
    target = _get_managed_membership(request, club_id, membership_id)
    with translate_validation_error():
        services.set_organizer(target, is_organizer=body.is_organizer)
    return target


@router.delete("/me/clubs/{int:club_id}/members/{int:membership_id}", response={204: None})
def remove_club_member(request: MemberRequest, club_id: int, membership_id: int) -> Status[None]:
    """This also replaces the invitation link."""
    with translate_validation_error():
        services.remove_member(_get_managed_membership(request, club_id, membership_id))
    return Status(204, None)


def _get_organized_club(request: MemberRequest, club_id: int) -> Club:
    return get_membership_or_404(request.user.pk, club_id, organizer_only=True).club


def _get_managed_membership(request: MemberRequest, club_id: int, membership_id: int) -> Membership:
    return get_object_or_404(queries.get_memberships(_get_organized_club(request, club_id)), pk=membership_id)


def _respond_with_club(request: MemberRequest, club: Club, is_new: bool) -> Status[dict[str, Any]]:
    return Status(201 if is_new else 200, _serialize_club(request, club))


def _serialize_membership(membership: queries.OwnMembership) -> dict[str, Any]:
    return {
        "id": membership.club_id,
        "name": queries.format_club_title(membership.club, membership.partner_name),
        "is_pair": membership.club.is_pair,
        "is_organizer": membership.is_organizer,
        "member_count": membership.member_count,
    }


def _serialize_club(request: MemberRequest, club: Club) -> dict[str, Any]:
    membership = get_object_or_404(queries.get_own_memberships(request.user.pk), club=club)
    url = queries.get_visible_invitation_url(membership, membership.member_count)
    return _serialize_membership(membership) | {
        "members": list(queries.get_memberships(club)),
        "invitation_url": url and request.build_absolute_uri(url),
    }
