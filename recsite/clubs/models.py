from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from recsite.accounts.models import generate_invitation_code

MAX_CLUB_NAME_LENGTH = 80
MAX_MEMBERS_PER_CLUB = 200


class ClubQuerySet(models.QuerySet["Club"]):
    def joined_by(self, member_id: int | None) -> Self:
        return self.filter(memberships__member=member_id or 0)


class Club(models.Model):
    """Members who choose films together. A pair is an unnamed club of at most two."""

    name = models.CharField(max_length=MAX_CLUB_NAME_LENGTH, blank=True)
    is_pair = models.BooleanField(default=False)
    invitation_code = models.CharField(max_length=32, unique=True, default=generate_invitation_code, editable=False)
    invitation_issued_at = models.DateTimeField(default=timezone.now, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ClubQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name or "The two of you"

    def get_absolute_url(self) -> str:
        return f"/clubs/{self.pk}/"

    def get_invitation_url(self) -> str:
        """The code is in the query string, because error logs have a request's path."""
        return f"{settings.SITE_URL}/clubs/join/?invitation={self.invitation_code}"

    @property
    def max_member_count(self) -> int:
        return 2 if self.is_pair else MAX_MEMBERS_PER_CLUB


class Membership(models.Model):
    """Access to a club, and consent to shape its picks. Whatever must end with either has a foreign key to this row."""

    club = models.ForeignKey(Club, models.CASCADE, related_name="memberships", db_index=False)
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    is_organizer = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["club", "member"], name="one_membership_per_club_and_member")]

    def __str__(self) -> str:
        return f"{self.member} in {self.club}"


class SignUpQuota(models.Model):
    """The number of accounts that the links of all clubs have created in one week."""

    week_start = models.DateField(unique=True)
    used_count = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.used_count} sign-ups from {self.week_start}"
