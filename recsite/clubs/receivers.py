"""What follows the end of a membership. As receivers, they also cover every way of deleting an account."""

from recsite.clubs.models import Club, Membership
from recsite.clubs.services import lock_club


def lock_club_of_membership(instance: Membership, **_: object) -> None:
    """Without the lock, two organizers who leave at once would each count on the other."""
    lock_club(instance.club_id)


def restore_club_invariants(instance: Membership, origin: object, **_: object) -> None:
    """Delete a pair or an empty club. If no organizer is left, promote the longest-standing member."""
    is_club_deletion = getattr(origin, "model", type(origin)) is Club
    if is_club_deletion or not (club := Club.objects.filter(pk=instance.club_id).first()):
        return
    successor = club.memberships.order_by("-member__is_active", "-is_organizer", "joined_at", "id").first()
    if club.is_pair or successor is None:
        club.delete()
    elif not successor.is_organizer:
        club.memberships.filter(pk=successor.pk).update(is_organizer=True)
