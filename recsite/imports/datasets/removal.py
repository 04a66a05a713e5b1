"""Removing a data set: unpublish it at once, then delete it in batches. Films and members' data are unaffected."""

from collections.abc import Iterator

from django.db.models import Count

from recsite.catalog.services import IMPORT_LOCK
from recsite.core import bulk, locks, sql
from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.models import Dataset, Rating

RATINGS_PER_TRANSACTION = 30_000
RATERS_PER_TRANSACTION = 2000


def unpublish_dataset(dataset: Dataset) -> None:
    """Also renames `dataset`, so that its name can be reused."""
    dataset.name, dataset.published = f"{dataset.name[:160]} (removed, {dataset.pk})", False
    dataset.save(update_fields=["name", "published"])


def finish_dataset_removal() -> None:
    with locks.acquire_lock(IMPORT_LOCK):
        purge_unpublished_datasets()
        refresh_aggregates()


def purge_unpublished_datasets(excluded_name: str = "") -> None:
    """Delete the data sets left by removals and interrupted imports. The caller holds `IMPORT_LOCK`."""
    throttle = bulk.WriteThrottle()
    for dataset in Dataset.objects.filter(published=False).exclude(name=excluded_name):
        # In descending order, so that an interrupted purge leaves a prefix from which an import can resume.
        raters = dataset.raters.order_by("-id").annotate(rating_count=Count("ratings"))
        for rater_ids in _batch_raters(list(raters.values_list("id", "rating_count"))):
            with throttle.open_transaction():
                Rating.objects.filter(rater__in=rater_ids).delete()
                placeholders = sql.make_placeholders(rater_ids)
                sql.fetch_rows(f"DELETE FROM ratings_rater WHERE id IN ({placeholders}) RETURNING id", rater_ids)
        dataset.delete()


def _batch_raters(raters: list[tuple[int, int]]) -> Iterator[list[int]]:
    """Yield the rater ids of each transaction. `raters` holds pairs of id and rating count."""
    batch, batch_rating_count = [], 0
    for rater_id, rating_count in raters:
        batch.append(rater_id)
        batch_rating_count += rating_count
        if batch_rating_count >= RATINGS_PER_TRANSACTION or len(batch) == RATERS_PER_TRANSACTION:
            yield batch
            batch, batch_rating_count = [], 0
    if batch:
        yield batch
