from functools import lru_cache
from typing import Any, Self

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.functions import Lower

from recsite.catalog.attributes import FilmAttributes
from recsite.catalog.cells import make_name_key
from recsite.catalog.title_similarity import make_loose_key, make_subtitle_key
from recsite.catalog.titles import format_title, make_title_key


class Genre(models.Model):
    name = models.CharField(max_length=20, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class FilmQuerySet(models.QuerySet["Film"]):
    def listed(self) -> Self:
        return self.visible_to(None)

    def listed_among(self, film_ids: Any) -> Self:
        return self.visible_among(film_ids, None)

    def visible_among(self, film_ids: Any, member_id: int | None) -> Self:
        """`visible_to` for a few ids. Given `status = 'listed'`, SQLite would scan an index of every listed film."""
        is_visible = models.Case(models.When(build_visibility_filter(member_id), then=True), default=False)
        return self.filter(is_visible, pk__in=film_ids)

    def visible_to(self, member_id: int | None, *, include_withdrawn: bool = False) -> Self:
        return self.filter(build_visibility_filter(member_id, include_withdrawn=include_withdrawn))


class Film(FilmAttributes):
    """Add an attribute to `FilmAttributes`. A field here is an attribute's metadata, or in `DERIVED_FIELDS`."""

    class Status(models.TextChoices):
        LISTED = "listed"
        PENDING = "pending", "Added by a member, awaiting approval"
        WITHDRAWN = "withdrawn"
        MERGED = "merged", "Merged into another film"

    class DescriptionKind(models.TextChoices):
        PLOT = "plot"
        SAMPLE = "sample", "Model-written sample synopsis"
        WIKIPEDIA_PLOT = "wiki", "Wikipedia's plot, which tells the ending"
        LEAD = "lead", "Encyclopedia lead"

    class GenresFrom(models.TextChoices):
        SOURCE = "source", "Imported, or set by staff"
        SYNC = "sync", "The sync, from Wikidata"
        SAMPLE = "sample", "The sample, from MovieLens"
        SAMPLE_MODEL = "sample-model", "The sample, model-labelled"
        PREDICTED = "predicted", "Predicted from the description"

    genres = models.ManyToManyField(Genre, related_name="films", blank=True)
    genres_from = models.CharField(max_length=12, choices=GenresFrom, blank=True)
    series_position = models.PositiveSmallIntegerField(
        "position in the series", null=True, blank=True, validators=[MinValueValidator(1)]
    )
    description_kind = models.CharField(max_length=6, choices=DescriptionKind, default=DescriptionKind.PLOT)
    description_source = models.CharField(max_length=200, blank=True)
    description_licence = models.CharField(max_length=200, blank=True)

    status = models.CharField(max_length=9, choices=Status, default=Status.LISTED)
    added_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="added_films"
    )
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True, db_index=True)
    # For each imported or edited attribute, the priority and name of its source: see `recsite.catalog.provenance`.
    provenance = models.JSONField(default=dict, editable=False)

    # Aggregates of the public ratings, maintained by `recsite.ratings.aggregates`: counting per request is too slow.
    rating_count = models.PositiveIntegerField(default=0, editable=False)
    rating_mean = models.FloatField(null=True, editable=False)
    weighted_mean = models.FloatField(default=0, editable=False)
    histogram = models.JSONField(default=list, editable=False)
    # How widely the film is known, from every source, on the scale of `renown_level`: see `recsite.catalog.priors`.
    renown = models.FloatField(default=0, editable=False)

    objects = FilmQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "-rating_count", "id"], name="film_by_popularity"),
            models.Index(fields=["status", "-renown", "-rating_count", "id"], name="film_by_renown"),
            models.Index(fields=["status", "-weighted_mean", "id"], name="film_by_weighted_mean"),
            models.Index(fields=["status", "-year", "-rating_count", "id"], name="film_by_year"),
            models.Index("status", Lower("title"), "id", name="film_by_title"),
        ]

    def __str__(self) -> str:
        return format_title(self.title, self.year)

    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(*args, **kwargs)
        if self.status != self.Status.MERGED and not self.titles.filter(text=self.title).exists():
            self.titles.create(text=self.title)

    def get_absolute_url(self) -> str:
        return get_film_url(self.pk)


# Visibility, for the ORM and for raw SQL: a listed film is visible to everyone, a pending film to the member who added
# it, a withdrawn film only with `include_withdrawn`, and a merged film to no one.
def build_visibility_filter(member_id: int | None, *, include_withdrawn: bool = False) -> models.Q:
    condition = models.Q(status=Film.Status.LISTED)
    if member_id is not None:
        condition |= models.Q(status=Film.Status.PENDING, added_by=member_id)
    if include_withdrawn:
        condition |= models.Q(status=Film.Status.WITHDRAWN)
    return condition


# Its parameters are `member_id` and `include_withdrawn`. With OR instead of CASE, SQLite would scan an index of every
# listed film instead of looking up the primary keys.
VISIBILITY_SQL = f"""
    CASE status
        WHEN '{Film.Status.LISTED}' THEN TRUE
        WHEN '{Film.Status.PENDING}' THEN added_by_id = %s
        WHEN '{Film.Status.WITHDRAWN}' THEN %s
    END
"""


def get_film_url(film_id: int) -> str:
    """Hard-coded, because `reverse` is too slow for a page of 24 cards."""
    return f"/films/{film_id}/"


TITLE_KEY_FIELDS = "key", "loose_key", "subtitle_key"


class Title(models.Model):
    """One of a film's titles, from any source. The main title has a row too."""

    film = models.ForeignKey(Film, models.CASCADE, related_name="titles")
    text = models.CharField(max_length=500)
    key = models.CharField(max_length=500, db_index=True, editable=False)
    loose_key = models.CharField(max_length=500, db_index=True, editable=False)
    subtitle_key = models.CharField(max_length=500, db_index=True, editable=False, default="")

    def __str__(self) -> str:
        return self.text

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key, self.loose_key, self.subtitle_key = make_stored_keys(self.text)
        super().save(*args, **kwargs)


# An upsert needs the keys of a title twice: to match it, and to write it.
@lru_cache(maxsize=2**14)
def make_stored_keys(title: str) -> tuple[str, str, str]:
    """Return the values of `TITLE_KEY_FIELDS`. A change to any of them needs a data migration."""
    return make_title_key(title), make_loose_key(title), make_subtitle_key(title)


class SourceId(models.Model):
    """A film's id in a source whose ids have no column, so that a repeated import matches the same film."""

    film = models.ForeignKey(Film, models.CASCADE, related_name="source_ids")
    kind = models.CharField(max_length=220)
    value = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "value"], name="one_film_per_source_id")]

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"


class Credit(models.Model):
    class Role(models.TextChoices):
        DIRECTOR = "director"
        ACTOR = "actor"

    film = models.ForeignKey(Film, models.CASCADE, related_name="credits")
    role = models.CharField(max_length=8, choices=Role)
    name = models.CharField(max_length=200)
    key = models.CharField(max_length=200, db_index=True, editable=False, default="")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = make_name_key(self.name)
        super().save(*args, **kwargs)


class Facet(models.Model):
    """One of a film's countries, original languages or tags."""

    class Kind(models.TextChoices):
        COUNTRY = "country"
        LANGUAGE = "language"
        TAG = "tag"
        PREDICTED_TAG = "predicted tag"  # derived from the description or a keyword, and replaced by each recompute

    film = models.ForeignKey(Film, models.CASCADE, related_name="facets")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=200)

    class Meta:
        indexes = [models.Index(fields=["kind", "name", "film"], name="facet_by_name")]

    def __str__(self) -> str:
        return self.name


class Keyword(models.Model):
    """Free text: a keyword from a description's source, or a tag from a data set's raters."""

    film = models.ForeignKey(Film, models.CASCADE, related_name="keywords")
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name


class Poster(models.Model):
    """The outcome of downloading a `Film.poster_url`, maintained by `recsite.posters`.

    It is joined by URL, so a film whose URL is edited or merged never shows the earlier image.
    """

    MAX_ERROR_LENGTH = 200

    source_url = models.CharField(max_length=500, unique=True)
    # Identifies the stored file. Empty if the download failed.
    key = models.CharField(max_length=32, blank=True, db_index=True)
    error = models.CharField(max_length=MAX_ERROR_LENGTH, blank=True)
    failure_count = models.PositiveIntegerField(default=0)
    # Set by a failure, and cleared when that time has come.
    retry_at = models.DateTimeField(null=True, blank=True, db_index=True)

    def __str__(self) -> str:
        return self.source_url


class DuplicateCandidate(models.Model):
    """Two films that may be duplicates, for staff to merge or dismiss. `film` has the higher id."""

    film = models.ForeignKey(Film, models.CASCADE, related_name="+", db_index=False)
    other = models.ForeignKey(Film, models.CASCADE, related_name="+")
    dismissed = models.BooleanField(default=False)

    class Meta:
        verbose_name = "possible duplicate"
        constraints = [models.UniqueConstraint(fields=["film", "other"], name="one_resemblance_per_pair")]

    def __str__(self) -> str:
        return f"{self.film} and {self.other}"
