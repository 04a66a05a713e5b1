"""The codes that allow a sign-up when `ACCESS` is not `open`: staff invitations, and those of higher layers."""

from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.db.models import F

from recsite.accounts.models import Invitation


class InvitationSource(NamedTuple):
    """Both take a code. `consume` runs in the sign-up's transaction, and returns whether the code was usable."""

    is_usable: Callable[[str], bool]
    consume: Callable[[str], bool]


_sources = [
    InvitationSource(
        lambda code: Invitation.objects.usable().filter(code=code).exists(),
        lambda code: bool(Invitation.objects.usable().filter(code=code).update(remaining_uses=F("remaining_uses") - 1)),
    )
]


def register_invitation_source(source: InvitationSource) -> None:
    _sources.append(source)


def can_sign_up(code: str) -> bool:
    return settings.ACCESS == "open" or any(source.is_usable(code) for source in _sources)


def consume_invitation(code: str) -> bool:
    """Count one sign-up against `code`, and return whether it is allowed."""
    return settings.ACCESS == "open" or any(source.consume(code) for source in _sources)
