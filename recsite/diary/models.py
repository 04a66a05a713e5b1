from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from recsite.catalog.models import Film
from recsite.catalog.references import FilmReference
from recsite.catalog.titles import format_title
from recsite.ratings.services import to_half_stars

# The order of the diary. An undated review is older than every dated viewing.
NEWEST_FIRST = models.F("watched_on").desc(nulls_last=True), models.F("id").desc()


class ViewingQuerySet(models.QuerySet["Viewing"]):
    def shareable(self) -> Self:
        """The entries that others see if their member is named. A pending film is visible only to whoever added it."""
        return self.filter(is_private=False).exclude(film__status=Film.Status.PENDING)


class Viewing(FilmReference):
    """A diary entry: one viewing of a film, or a review without a date. Write it through `recsite.diary.services`."""

    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="viewings", db_index=False)
    watched_on = models.DateField(null=True, blank=True)
    half_stars = models.PositiveSmallIntegerField(null=True, blank=True)
    is_rewatch = models.BooleanField(default=False)
    is_spoiler = models.BooleanField(default=False)
    is_private = models.BooleanField(default=False, help_text="Hidden from others at every privacy level.")
    created_at = models.DateTimeField(default=timezone.now)
    tags = models.JSONField(default=list, blank=True)
    # Derived by `text.build_search_text`, because SQLite folds only ASCII case and cannot search a JSON list.
    search_text = models.TextField(blank=True, editable=False)
    review = models.TextField(blank=True, help_text="As written. Display it only through `text.render_review`.")

    objects = ViewingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["member", "watched_on", "id"], name="viewing_by_date"),
            models.Index(fields=["member", "film", "watched_on"], name="viewing_by_film"),
        ]
        constraints = [
            models.CheckConstraint(condition=models.Q(half_stars__range=(1, 10)), name="viewing_half_a_star_to_five")
        ]

    def __str__(self) -> str:
        return f"{self.film or format_title(self.title, self.year)}, {self.watched_on or 'undated'}"

    @property
    def stars(self) -> float | None:
        return self.half_stars / 2 if self.half_stars else None

    @stars.setter
    def stars(self, stars: float | None) -> None:
        self.half_stars = None if stars is None else to_half_stars(stars)
