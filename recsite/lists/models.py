from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from recsite.accounts.models import User
from recsite.catalog.references import FilmReference
from recsite.catalog.titles import format_title
from recsite.clubs.models import Club, Membership

MAX_LIST_NAME_LENGTH = 200


IS_SHARED = Q(is_shared=True, member__privacy=User.Privacy.NAMED, member__is_active=True)


class FilmListQuerySet(models.QuerySet["FilmList"]):
    def editable_by(self, member_id: int | None) -> Self:
        return self.filter(_build_editor_filter(member_id)) if member_id else self.none()

    def readable_by(self, member_id: int | None) -> Self:
        return self.filter(_build_editor_filter(member_id) | IS_SHARED) if member_id else self.none()


def _build_editor_filter(member_id: int) -> Q:
    return Q(member=member_id) | Q(club__in=Membership.objects.filter(member=member_id).values("club"))


class FilmList(models.Model):
    """A list belongs to either a member or a club."""

    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="film_lists")
    club = models.ForeignKey(Club, models.CASCADE, null=True, related_name="film_lists")
    name = models.CharField(max_length=MAX_LIST_NAME_LENGTH)
    description = models.TextField(blank=True)
    is_ranked = models.BooleanField(default=False)
    is_shared = models.BooleanField(default=False, help_text="Has an effect only while `member` is named.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = FilmListQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(member__isnull=False, club__isnull=True) | Q(member__isnull=True, club__isnull=False),
                name="list_has_one_owner",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/lists/{self.pk}/"


class ListItem(FilmReference):
    film_list = models.ForeignKey(FilmList, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField(help_text="The sort key. Deletions and merges leave gaps.")
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["film_list", "position", "id"], name="list_item_by_position")]
        constraints = [models.UniqueConstraint(fields=["film_list", "film"], name="one_item_per_list_and_film")]

    def __str__(self) -> str:
        return str(self.film or format_title(self.title, self.year))


class ClubNote(models.Model):
    """A member's note on an item of a club's list, whose own `note` stays empty. It ends with the membership."""

    item = models.ForeignKey(ListItem, models.CASCADE, related_name="club_notes", db_index=False)
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="list_notes")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "membership"], name="one_note_per_item_and_membership")]

    def __str__(self) -> str:
        return f"A note on {self.item}"
