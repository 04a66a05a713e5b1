from collections.abc import Iterable
from typing import Self

from django.db import models
from django.utils import timezone

SYNC_JOB = "sync_catalog"
RUN_NAME = "sync"
LOOKUP_JOB = "look_up_waiting_rows"


class Stage(models.IntegerChoices):
    """What the current sync has yet to do for an item."""

    IDLE = 0
    LISTED = 1  # select it, unless the limit is reached first
    ENTITY = 2  # read its entity
    ARTICLE_CHECK = 3  # compare its article's revision with the stored one
    PLOT = 4  # read its article


class SyncItemQuerySet(models.QuerySet["SyncItem"]):
    def best_known_first(self) -> Self:
        return self.order_by("-sitelink_count", "id")

    def unread(self) -> Self:
        return self.filter(entity_revision=0)


class SyncItem(models.Model):
    """A film that Wikidata has listed, whether or not the catalog has it yet. A revision of 0 means unknown."""

    id = models.BigIntegerField(primary_key=True, help_text="The Wikidata id without its Q.")
    sitelink_count = models.PositiveIntegerField()
    article_title = models.CharField(max_length=255)
    title_key = models.CharField(max_length=500, db_index=True)
    stage = models.PositiveSmallIntegerField(choices=Stage, default=Stage.IDLE)

    listed_revision = models.BigIntegerField(default=0)
    entity_revision = models.BigIntegerField(default=0)
    article_revision = models.BigIntegerField(default=0)
    is_imported = models.BooleanField(default=False)
    is_requested = models.BooleanField(default=False, help_text="A lookup has moved it to the front of the queue.")
    needs_poster = models.BooleanField(default=False)

    # From the entity, because a position can depend on a film that another batch brings.
    series_id = models.BigIntegerField(null=True, db_index=True)
    series_ordinal = models.PositiveSmallIntegerField(null=True)
    predecessor_id = models.BigIntegerField(null=True)

    objects = SyncItemQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["stage", "-sitelink_count", "id"], name="sync_item_by_stage"),
            models.Index(
                fields=["-sitelink_count", "id"], name="sync_item_requested", condition=models.Q(is_requested=True)
            ),
            models.Index(
                fields=["-sitelink_count", "id"], name="sync_item_needs_poster", condition=models.Q(needs_poster=True)
            ),
        ]

    def __str__(self) -> str:
        return self.article_title

    @property
    def wikidata_id(self) -> str:
        return f"Q{self.id}"


def save_items(items: Iterable[SyncItem], field_names: list[str]) -> None:
    """Insert `items`, or update their `field_names`. Unlike `bulk_update`, this builds no expression for each value."""
    SyncItem.objects.bulk_create(items, update_conflicts=True, unique_fields=["id"], update_fields=field_names)


class Label(models.Model):
    """The cached English name of a person, genre, country or other item that films refer to. It may be empty."""

    MAX_LENGTH = 200

    id = models.BigIntegerField(primary_key=True, help_text="The Wikidata id without its Q.")
    text = models.CharField(max_length=MAX_LENGTH)
    fetched_on = models.DateField()

    def __str__(self) -> str:
        return self.text


class SyncState(models.Model):
    """A single row: the scope, cursor and outcome of the current or last sync."""

    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    was_stopped = models.BooleanField(default=False)
    limit = models.PositiveIntegerField(null=True)
    since_year = models.PositiveSmallIntegerField(null=True)
    partitions = models.JSONField(default=list, help_text="The queries that remain: see `listing.Partition`.")

    selected_count = models.PositiveIntegerField(default=0)
    added_count = models.PositiveIntegerField(default=0)
    updated_count = models.PositiveIntegerField(default=0)
    plot_count = models.PositiveIntegerField(default=0)
    skipped_count = models.PositiveIntegerField(default=0)
    failed_query_count = models.PositiveIntegerField(default=0)
    change_count_at_recompute = models.PositiveIntegerField(default=0)

    error = models.TextField(blank=True)
    resume_at = models.DateTimeField(null=True, help_text="When the worker continues after an error.")

    class Meta:
        verbose_name = verbose_name_plural = "sync"
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return "Sync"

    @classmethod
    def load(cls) -> SyncState:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @property
    def is_unfinished(self) -> bool:
        return self.started_at is not None and self.finished_at is None

    @property
    def change_count(self) -> int:
        return self.added_count + self.updated_count + self.plot_count

    def update_fields(self, **values: object) -> None:
        """Save only `values`, because another process may stop the sync meanwhile."""
        for name, value in values.items():
            setattr(self, name, value)
        SyncState.objects.filter(pk=self.pk).update(**values)

    def add_counts(self, **amounts: int) -> None:
        """Outside a sync nothing is counted: the counts are shown to staff, and a lookup is a member's own affair."""
        if self.is_unfinished and any(amounts.values()):
            self.update_fields(**{name: getattr(self, name) + amount for name, amount in amounts.items()})

    def mark_finished(self, *, was_stopped: bool = False) -> None:
        self.update_fields(finished_at=timezone.now(), was_stopped=was_stopped, error="", resume_at=None)
