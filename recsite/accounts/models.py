import secrets
from datetime import datetime, timedelta
from typing import Any, Self
from urllib.parse import quote

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import AbstractUser
from django.db import models, transaction
from django.utils import timezone


def get_member_url(username: str) -> str:
    """The `@` keeps a username such as `..` from being read as a relative path segment."""
    return f"/members/@{quote(username, safe='')}/"


class User(AbstractUser):
    class Privacy(models.TextChoices):
        PRIVATE = "private", "Private. They shape my own pages, and nothing that anybody else can see."
        ANONYMOUS = (
            "anonymous",
            "Anonymous. They also count in averages, improve everybody’s picks, and show without my name under "
            "“People like you”. On a small site, others may work out that they are mine.",
        )
        NAMED = (
            "named",
            "Named. They also show under my name to members who are signed in. So do my diary entries and reviews, "
            "past and imported ones too, unless I mark them private.",
        )

    # Indexed because every film page looks for the named members.
    privacy = models.CharField("my ratings are", max_length=9, choices=Privacy, default=Privacy.PRIVATE, db_index=True)

    _password: str | None
    _password_was_disabled = False

    def save(self, **kwargs: Any) -> None:
        """Revoke the tokens on a password change, and record the first-admin claim for a superuser.

        This is not in the views, so that it also covers the admin, `changepassword` and `createsuperuser`.
        """
        # Django sets `_password` for a new password, but not when it only upgrades the hash.
        password_changed = not self._state.adding and (self._password is not None or self._password_was_disabled)
        with transaction.atomic():
            super().save(**kwargs)
            if password_changed:
                self.tokens.all().delete()
            if self.is_superuser:
                FirstAdminClaim.record_claim()
        self._password_was_disabled = False

    def get_absolute_url(self) -> str:
        """Return the URL of the member's page, which exists only if `is_named`."""
        return get_member_url(self.username)

    def set_unusable_password(self) -> None:
        super().set_unusable_password()
        self._password_was_disabled = True

    @property
    def shares_ratings(self) -> bool:
        return self.privacy != self.Privacy.PRIVATE

    @property
    def is_named(self) -> bool:
        """Whether other members may see this member's stars, real or predicted."""
        return self.privacy == self.Privacy.NAMED and self.is_active

    def is_last_admin(self) -> bool:
        """Whether this is, as stored, the only superuser who can sign in to the admin.

        Call it in the transaction that makes the change. It locks the admins' rows, so that two admins cannot demote
        each other at once.
        """
        admins = User.objects.filter(is_superuser=True, is_staff=True, is_active=True)
        admins = admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
        return list(admins.select_for_update().order_by("pk").values_list("pk", flat=True)) == [self.pk]


class FirstAdminClaim(models.Model):
    """A singleton row, created with the first superuser. It permanently invalidates the first-admin link."""

    def __str__(self) -> str:
        return "The first-admin link is void"

    @classmethod
    def record_claim(cls) -> bool:
        """Return whether this call made the claim. Of concurrent calls, only one does."""
        return cls.objects.get_or_create(pk=1)[1]


class SiteOptions(models.Model):
    """A singleton row: what the operator chose on the set-up page. Read it with `get_site_options`."""

    DEFAULT_NAME = "recsite"
    MAX_NAME_LENGTH = 40

    name = models.CharField(max_length=MAX_NAME_LENGTH, default=DEFAULT_NAME)
    contact = models.CharField(max_length=200, blank=True)
    is_sync_enabled = models.BooleanField(default=False)
    are_posters_enabled = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class Token(models.Model):
    """A member's API bearer token. Only its SHA-256 digest is stored."""

    member = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


def generate_invitation_code() -> str:
    return secrets.token_urlsafe(16)


def get_default_expiry() -> datetime:
    return timezone.now() + timedelta(weeks=2)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> Self:
        return self.filter(remaining_uses__gt=0, expires_at__gt=timezone.now())


class Invitation(models.Model):
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is for. Only staff see this.")
    remaining_uses = models.PositiveIntegerField(default=1, help_text="How many more people can sign up with it.")
    expires_at = models.DateTimeField(default=get_default_expiry)
    code = models.CharField(max_length=32, unique=True, default=generate_invitation_code, editable=False)

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.note or f"Invitation {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{settings.SITE_URL}/accounts/signup/?invitation={self.code}"


class Counter(models.Model):
    """A client's request count in the current rate-limit window. `counters.py` reads and writes it in raw SQL."""

    key = models.CharField(max_length=100, primary_key=True)
    count = models.PositiveIntegerField()
    window_ends = models.BigIntegerField()

    def __str__(self) -> str:
        return self.key
