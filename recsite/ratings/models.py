from collections.abc import Sequence
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models.deletion import Collector

from recsite.accounts.models import User
from recsite.catalog.models import Film


class Dataset(models.Model):
    """A set of imported raters and ratings. Its ratings are ignored until it is published."""

    name = models.CharField(max_length=200, unique=True)
    digest = models.CharField(max_length=64, editable=False)
    licence = models.CharField(max_length=500, blank=True)
    published = models.BooleanField(default=False, editable=False)
    rating_count = models.PositiveBigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "data set"

    def __str__(self) -> str:
        return self.name


class RaterQuerySet(models.QuerySet["Rater"]):
    def members(self) -> Self:
        return self.filter(member__gt=0)  # unlike "is not null", this uses the index

    def sharing_members(self) -> Self:
        return self.filter(member__in=User.objects.exclude(privacy=User.Privacy.PRIVATE))

    def public(self) -> Self:
        """The only raters that an average, a model or a neighbor list may depend on."""
        return self.sharing_members() | self.filter(dataset__published=True)


class Rater(models.Model):
    """A member, or an anonymous person of an imported data set."""

    member = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, blank=True, related_name="raters")
    # Incremented whenever a sharing member's ratings may have changed, which marks a model's copy of them as stale.
    revision = models.PositiveBigIntegerField(db_default=0, editable=False)

    objects = RaterQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(member__isnull=True, dataset__isnull=False)
                | models.Q(member__isnull=False, dataset__isnull=True),
                name="rater_is_member_or_imported",
            )
        ]

    def __str__(self) -> str:
        return f"Rater {self.pk}"


def protect_member_ratings(collector: Collector, field: Any, ratings: Any, using: str) -> None:
    """An `on_delete` handler: PROTECT if a member rated the film, else CASCADE."""
    member_ratings: Sequence[Rating] = ratings.filter(rater__in=Rater.objects.members())
    if member_ratings:
        models.PROTECT(collector, field, member_ratings, using)  # type: ignore[arg-type]
    models.CASCADE(collector, field, ratings, using)


# Otherwise Django would first fetch the film's ratings, which is a full table scan.
protect_member_ratings.lazy_sub_objs = True  # type: ignore[attr-defined]


class RatingQuerySet(models.QuerySet["Rating"]):
    def for_films(self, film_ids: Sequence[int]) -> Self:
        """The redundant filter on `rater` lets the database use the only index, on (rater, film)."""
        return self.filter(rater__in=Rater.objects.values("id"), film__in=film_ids)


class Rating(models.Model):
    # The unique constraint is the only index: one on `film` would make a large import several times slower.
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings", db_index=False)
    film = models.ForeignKey(Film, protect_member_ratings, related_name="ratings", db_index=False)
    half_stars = models.PositiveSmallIntegerField()
    timestamp = models.BigIntegerField(null=True, blank=True, help_text="Unix time; empty when the date is unknown.")

    objects = RatingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rater", "film"], name="one_rating_per_rater_and_film"),
            models.CheckConstraint(condition=models.Q(half_stars__range=(1, 10)), name="half_a_star_to_five"),
        ]

    def __str__(self) -> str:
        return f"{self.stars:g} stars"

    @property
    def stars(self) -> float:
        return self.half_stars / 2


class ImportedHistogram(models.Model):
    """A film's ratings in the published data sets. Counting them scans every rater, too slow for a request."""

    film = models.OneToOneField(Film, models.CASCADE, primary_key=True, related_name="+")
    counts = models.JSONField(help_text="Ten counts, from half a star to five.")

    def __str__(self) -> str:
        return str(self.counts)


class SiteMean(models.Model):
    """At most one row: the mean of all public ratings at the last full refresh, the prior of `Film.weighted_mean`."""

    stars = models.FloatField()

    def __str__(self) -> str:
        return f"{self.stars:g} stars"


class FilmFlag(models.Model):
    """A member's flag on a film. The flags of one kind make up one of the member's lists."""

    class Kind(models.TextChoices):
        WATCHLIST = "watchlist"
        SEEN = "seen"
        HIDDEN = "hidden"
        LIKED = "liked"

    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="film_flags", db_index=False)
    film = models.ForeignKey(Film, models.PROTECT, related_name="film_flags")
    kind = models.CharField(max_length=9, choices=Kind)
    timestamp = models.BigIntegerField(null=True, blank=True, help_text="Unix time; empty when the date is unknown.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "kind", "film"], name="one_mark_of_a_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()
