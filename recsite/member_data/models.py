from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse

from recsite.catalog.models import Film
from recsite.catalog.titles import format_title
from recsite.diary.models import Viewing
from recsite.lists.models import FilmList, ListItem
from recsite.ratings.models import FilmFlag
from recsite.ratings.services import TimestampedRating


class Kind(models.TextChoices):
    RATING = "rating"
    WATCHLIST = FilmFlag.Kind.WATCHLIST.value
    SEEN = FilmFlag.Kind.SEEN.value
    HIDDEN = FilmFlag.Kind.HIDDEN.value
    LIKED = FilmFlag.Kind.LIKED.value
    VIEWING = "viewing", "Diary entry"
    LIST = "list"
    LIST_ITEM = "list-item", "In a list"


# A member has at most one value of these kinds for a film: see `conflicts.py`. The rest are entries: see `entries.py`.
VALUE_KINDS = Kind.RATING, Kind.WATCHLIST, Kind.SEEN, Kind.HIDDEN, Kind.LIKED


class Outcome(models.TextChoices):
    """The result of importing a row. The values are stored, and appear in the `show` query parameter."""

    AMBIGUOUS = "doubtful", "To choose"
    UNMATCHED = "unmatched", "Not found"
    REJECTED = "refused", "Refused"
    ADDED = "added", "New"
    NEW_FILM = "new-film", "New, with a film of your own"
    REPLACED = "replaced", "Replacing yours"
    COMPLETED = "completed", "Adding to yours"
    OUTDATED = "kept", "Yours is newer"
    UNCHANGED = "unchanged", "Already here"
    DUPLICATE = "repeated", "Repeated in the file"
    FILM_DELETED = "deleted", "Film since deleted"


class MatchRule(models.TextChoices):
    """The matches that a row of a native export accepts unconfirmed. With no rule, the year may also differ by 1."""

    EXACT = "exact", "By id, or by the same title and year"
    ID = "id", "By id only"


WAITING_OUTCOMES = Outcome.AMBIGUOUS, Outcome.UNMATCHED
WRITTEN_OUTCOMES = Outcome.ADDED, Outcome.REPLACED, Outcome.COMPLETED


class HistoryImport(models.Model):
    """The import of one uploaded file. The file itself is never stored."""

    class State(models.TextChoices):
        PREVIEW = "preview", "Not imported yet"
        DONE = "done", "Imported"
        UNDONE = "undone", "Undone"
        # Only the id and the reason remain, so that a stale page or a repeated submit gets an explanation.
        DELETED = "deleted", "Deleted"

    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="history_imports")
    name = models.CharField(max_length=200)
    format = models.CharField(max_length=40)
    notes = models.JSONField(default=list)
    state = models.CharField(max_length=7, choices=State, default=State.PREVIEW)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import-detail", args=[self.pk])

    @property
    def is_done(self) -> bool:
        return self.state == self.State.DONE


class ImportRowQuerySet(models.QuerySet["ImportRow"]):
    def confirmed(self) -> Self:
        return self.filter(history_import__state=HistoryImport.State.DONE)

    def waiting(self) -> Self:
        """The rows that have no film yet, and are matched again when the catalog changes."""
        return self.filter(outcome__in=WAITING_OUTCOMES)

    def delegated(self) -> Self:
        """The rows that have no film because an identical row is waiting in another import."""
        return self.filter(outcome=Outcome.UNCHANGED, film=None).exclude(kind=Kind.LIST)

    def entries(self) -> Self:
        return self.exclude(kind__in=VALUE_KINDS).exclude(outcome=Outcome.REJECTED)

    def addable(self) -> Self:
        """The rows with the title and year that a new film requires, in file order."""
        return self.exclude(title="").exclude(year=None).order_by("id")


class ImportRow(models.Model):
    """One row of an import: its location in the upload, its parsed values, its match and its outcome."""

    history_import = models.ForeignKey(HistoryImport, models.CASCADE, related_name="rows", db_index=False)
    file = models.CharField(max_length=200)
    line = models.PositiveIntegerField()

    kind = models.CharField(max_length=9, choices=Kind)
    title = models.CharField(max_length=500)
    alternate_title = models.CharField(max_length=500)
    year = models.PositiveSmallIntegerField(null=True)
    movielens_id = models.PositiveIntegerField(null=True)
    imdb_id = models.CharField(max_length=12)
    tmdb_id = models.PositiveIntegerField(null=True)
    stars = models.FloatField(null=True)
    timestamp = models.BigIntegerField(null=True)
    # The error of a rejected row, or a warning that the title type is not a film.
    message = models.CharField(max_length=300)
    match_rule = models.CharField(max_length=5, choices=MatchRule, default="")
    is_own_film = models.BooleanField(default=False, help_text="The member added the film to the exporting site.")
    details = models.JSONField(null=True, help_text="The identity and content of an entry, by field name.")

    outcome = models.CharField(max_length=9, choices=Outcome)
    film = models.ForeignKey(Film, models.SET_NULL, null=True, related_name="+")
    is_approximate = models.BooleanField(default=False)
    is_manual_match = models.BooleanField(default=False, help_text="The member selected the film.")
    candidate_ids = models.JSONField(null=True, help_text="The ids of the candidate films of an ambiguous row.")
    excluded_film_ids = models.JSONField(null=True, help_text="The ids of the films that the member has rejected.")
    previous_stars = models.FloatField(null=True)
    previous_timestamp = models.BigIntegerField(null=True)

    # The entry that a confirmed row stands for, and what an undo of the row takes back.
    viewing = models.ForeignKey(Viewing, models.SET_NULL, null=True, related_name="+", db_index=False)
    film_list = models.ForeignKey(FilmList, models.SET_NULL, null=True, related_name="+", db_index=False)
    list_item = models.ForeignKey(ListItem, models.SET_NULL, null=True, related_name="+", db_index=False)
    is_entry_creator = models.BooleanField(default=False)
    filled_fields = models.JSONField(null=True, help_text="The names of the entry's fields that this row set.")

    objects = ImportRowQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["history_import", "outcome"], name="import_row_by_outcome"),
            *(
                models.Index(
                    fields=[name], name=f"import_row_by_{name}", condition=models.Q(**{f"{name}__isnull": False})
                )
                for name in ("viewing", "film_list", "list_item")
            ),
        ]

    def __str__(self) -> str:
        name = self.title or " ".join(f"{source} {value}" for source, value in self.external_ids.items())
        return format_title(name, self.year)

    @property
    def is_entry(self) -> bool:
        return self.kind not in VALUE_KINDS and self.outcome != Outcome.REJECTED

    @property
    def external_ids(self) -> dict[str, int | str]:
        ids: dict[str, int | str | None] = {"movielens": self.movielens_id, "imdb": self.imdb_id, "tmdb": self.tmdb_id}
        return {source: value for source, value in ids.items() if value}

    @property
    def film_key(self) -> tuple[object, ...]:
        """The parsed fields that identify the film."""
        return self.title, self.year, self.movielens_id, self.imdb_id, self.tmdb_id

    @property
    def value(self) -> TimestampedRating:
        """The stars and timestamp. A list item has 0 stars."""
        return TimestampedRating(self.stars or 0, self.timestamp)

    @property
    def previous_value(self) -> TimestampedRating | None:
        """The member's rating of the film before this row was applied."""
        return TimestampedRating(self.previous_stars, self.previous_timestamp) if self.previous_stars else None

    @previous_value.setter
    def previous_value(self, value: TimestampedRating | None) -> None:
        self.previous_stars, self.previous_timestamp = value or (None, None)


class Revision(models.Model):
    """One value in the undo log of a rating or list item. `revisions.py` has the rules; a higher id has precedence."""

    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=9, choices=Kind)
    film = models.ForeignKey(Film, models.CASCADE, related_name="+")
    history_import = models.ForeignKey(HistoryImport, models.CASCADE, null=True, related_name="revisions")
    stars = models.FloatField(help_text="0 for a list item.")
    timestamp = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["member", "film"], name="revision_by_member_and_film")]

    def __str__(self) -> str:
        return f"Revision {self.pk}"


class ImportSheet(models.Model):
    """The cells of a custom sheet that a change of its column mapping needs. Deleted when the preview ends."""

    history_import = models.ForeignKey(HistoryImport, models.CASCADE, related_name="sheets")
    content = models.JSONField(help_text="A `SheetContent`.")
    options = models.JSONField(help_text="The `ImportOptions` that the member has set.")
    mapping = models.JSONField(help_text="A `SheetMapping`, so that a page need not load `content`.")

    def __str__(self) -> str:
        return str(self.mapping["name"])


class FeedSubscription(models.Model):
    """The Letterboxd account whose public feed a member follows."""

    member = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="feed_subscription")
    username = models.CharField(max_length=30)
    checked_at = models.DateTimeField(null=True)
    error = models.CharField(max_length=300, default="")
    # So that an entry which the member deletes here, or an import that they undo, does not come back.
    imported_guids = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.username
