"""The row lock that serializes one member's concurrent requests."""

from recsite.accounts.models import User


def lock_member(member_id: int) -> None:
    """Hold the lock until the transaction ends. Acquire it before any club's lock."""
    User.objects.select_for_update(no_key=True).filter(pk=member_id).values_list("id").first()
