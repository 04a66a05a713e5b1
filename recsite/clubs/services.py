"""Changes to clubs and memberships. A repeated submit acts once. `receivers.py` handles the end of a membership."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from recsite.accounts.locking import lock_member
from recsite.accounts.models import User, generate_invitation_code
from recsite.clubs.models import MAX_CLUB_NAME_LENGTH, Club, Membership
from recsite.tabular.values import clean_text

MAX_CLUBS_PER_MEMBER = 50
INVALID_INVITATION_ERROR = "This link no longer works. Ask whoever sent it for a new one."


@transaction.atomic
def create_club(founder: User, name: str) -> tuple[Club, bool]:
    """Return the club and whether it is new. A club of that name that `founder` organizes is returned unchanged."""
    name = _clean_club_name(name)
    lock_member(founder.pk)
    if existing := Club.objects.filter(name=name, memberships__member=founder, memberships__is_organizer=True).first():
        return existing, False
    return _add_member(Club.objects.create(name=name), founder, is_organizer=True), True


@transaction.atomic
def create_pair(founder: User, last_known_club_id: int = 0) -> tuple[Club, bool]:
    """Return a pair that awaits its second member, and whether it is new.

    An unaccepted pair with an id over `last_known_club_id` comes from an earlier copy of this request, and is reused.
    """
    lock_member(founder.pk)
    pairs = Club.objects.joined_by(founder.pk).filter(is_pair=True, pk__gt=last_known_club_id)
    if existing := pairs.exclude(pk__in=Membership.objects.exclude(member=founder).values("club")).first():
        return existing, False
    return _add_member(Club.objects.create(is_pair=True), founder, is_organizer=True), True


def rename_club(club: Club, name: str) -> None:
    if club.is_pair:
        raise ValidationError("A pair has no name.")
    club.name = _clean_club_name(name)
    Club.objects.filter(pk=club.pk).update(name=club.name)


def reset_invitation(club: Club) -> None:
    club.invitation_code, club.invitation_issued_at = generate_invitation_code(), timezone.now()
    Club.objects.filter(pk=club.pk).update(
        invitation_code=club.invitation_code, invitation_issued_at=club.invitation_issued_at
    )


def get_invited_club_or_404(code: str, member_id: int | None) -> Club:
    """A pair's link stops working once it is accepted, except for the two members."""
    club = Club.objects.filter(invitation_code=code.replace("\0", "")).first()
    if club is None or (club.is_pair and is_full(club) and not has_member(club, member_id)):
        raise Http404(INVALID_INVITATION_ERROR)
    return club


@transaction.atomic
def join_club(member: User, code: str) -> tuple[Club, bool]:
    """Return the club and whether `member` is new to it. Two members who already are a pair get that pair."""
    lock_member(member.pk)
    lock_club(get_invited_club_or_404(code, member.pk).pk)
    # The link may have been reset or accepted before the lock was acquired.
    club = get_invited_club_or_404(code, member.pk)
    if has_member(club, member.pk):
        return club, False
    if club.is_pair:
        pairs = Club.objects.joined_by(member.pk).filter(is_pair=True)
        if existing := pairs.filter(memberships__member__in=club.memberships.values("member")).first():
            return existing, False
    if is_full(club):
        raise ValidationError(f"This club is full: a club can have {club.max_member_count} members.")
    return _add_member(club, member, is_organizer=club.is_pair), True


def leave_club(member: User, club_id: int) -> bool:
    """Return whether `member` belonged to the club."""
    return bool(member.memberships.filter(club__pk=club_id).delete()[0])


@transaction.atomic
def remove_member(membership: Membership) -> None:
    """Also reset the invitation: the old link would readmit the member, under this or any other account."""
    _require_roles(membership.club)
    lock_club(membership.club_id)
    if Membership.objects.filter(pk=membership.pk).delete()[0]:
        reset_invitation(membership.club)


@transaction.atomic
def set_organizer(membership: Membership, *, is_organizer: bool) -> None:
    _require_roles(membership.club)
    lock_club(membership.club_id)
    other_organizers = membership.club.memberships.filter(is_organizer=True).exclude(pk=membership.pk)
    if not is_organizer and not other_organizers.exists():
        raise ValidationError("A club needs an organiser. Make somebody else one first.")
    membership.is_organizer = is_organizer
    Membership.objects.filter(pk=membership.pk).update(is_organizer=is_organizer)


def has_member(club: Club, member_id: int | None) -> bool:
    return member_id is not None and club.memberships.filter(member=member_id).exists()


def is_full(club: Club) -> bool:
    return club.memberships.count() >= club.max_member_count


def lock_club(club_id: int) -> None:
    """Serialize the writes to a club until the transaction ends."""
    Club.objects.select_for_update(no_key=True).filter(pk=club_id).values_list("id").first()


def _add_member(club: Club, member: User, *, is_organizer: bool) -> Club:
    if member.memberships.count() >= MAX_CLUBS_PER_MEMBER:
        raise ValidationError(f"You can be in {MAX_CLUBS_PER_MEMBER} clubs and pairs. Leave one first.")
    club.memberships.create(member=member, is_organizer=is_organizer)
    return club


def _require_roles(club: Club) -> None:
    if club.is_pair:
        raise ValidationError("The two members of a pair are equals. Either can end it.")


def _clean_club_name(text: str) -> str:
    if not 0 < len(name := clean_text(text)) <= MAX_CLUB_NAME_LENGTH:
        raise ValidationError(f"A club needs a name of 1 to {MAX_CLUB_NAME_LENGTH} characters.")
    return name
