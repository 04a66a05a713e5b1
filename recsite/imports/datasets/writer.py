"""Writing a data set. Its ratings are ignored until one final short transaction publishes it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from recsite.core import bulk
from recsite.imports.datasets.buffer import DatasetBuffer
from recsite.imports.datasets.removal import purge_unpublished_datasets, unpublish_dataset
from recsite.imports.datasets.spool import NO_TIMESTAMP, RatingArray
from recsite.ratings.models import Dataset, Rater, Rating
from recsite.tabular.errors import AmbiguousInputError

RATINGS_PER_TRANSACTION = 50_000


class DatasetSize(NamedTuple):
    rating_count: int
    rater_count: int


def find_duplicate_dataset(buffer: DatasetBuffer, *, allow_replace: bool) -> Dataset | None:
    """Return the published data set that has the digest of `buffer`, if any.

    Raises `InputError` if one with another digest has its name, unless `allow_replace`.
    """
    published = Dataset.objects.filter(published=True)
    duplicate = published.filter(digest=buffer.digest).first()
    if not duplicate and not allow_replace and published.filter(name=buffer.name).exists():
        raise AmbiguousInputError(
            f'There is a data set "{buffer.name}" already, with other ratings. Give a new name to keep both, '
            "or that name to replace it.",
            option="dataset",
        )
    # A data set is replaced by itself if more of its ratings match a film than at its last import.
    if (
        duplicate
        and allow_replace
        and duplicate.name == buffer.name
        and measure_dataset(buffer).rating_count > duplicate.rating_count
    ):
        return None
    return duplicate


def measure_dataset(buffer: DatasetBuffer) -> DatasetSize:
    """Return the size that writing `buffer` would give. Its films need not be saved."""
    index_by_film: dict[object, int] = {}
    film_indices = [
        index_by_film.setdefault(film and buffer.plan.resolve_merges(film), len(index_by_film)) for film in buffer.films
    ]
    rating_count = rater_count = 0
    for bucket in buffer.spool.iter_buckets(np.array(film_indices)):
        rating_count += len(bucket)
        rater_count += len(np.unique(bucket["rater"]))
    return DatasetSize(rating_count, rater_count)


def write_dataset(buffer: DatasetBuffer, advance: Callable[[int], None]) -> DatasetSize:
    """Write and publish the ratings, replacing any data set of the same name.

    Each transaction holds complete raters in a fixed order, so an interrupted run resumes at the stored rater count.
    """
    staging_name = f"{buffer.name[:160]} (unfinished, {buffer.resume_key})"
    purge_unpublished_datasets(excluded_name=staging_name)
    dataset, _ = Dataset.objects.get_or_create(name=staging_name, digest=buffer.digest)
    stored_rater_count, throttle = dataset.raters.count(), bulk.WriteThrottle()
    rating_count = rater_count = 0
    film_ids = np.array([buffer.plan.resolve_merges(film).pk if film else 0 for film in buffer.films])
    for bucket in buffer.spool.iter_buckets(film_ids):
        for ratings in _split_at_rater_boundaries(bucket):
            rater_indices = np.cumsum(np.diff(ratings["rater"], prepend=-1) != 0) - 1 + rater_count
            if (is_new := rater_indices >= stored_rater_count).any():
                with throttle.open_transaction():
                    _insert_raters(dataset, rater_indices[is_new] - rater_indices[is_new][0], ratings[is_new])
            rater_count, rating_count = int(rater_indices[-1]) + 1, rating_count + len(ratings)
            advance(len(ratings))
    with transaction.atomic():
        for replaced in Dataset.objects.filter(name=buffer.name):
            unpublish_dataset(replaced)
        dataset.name, dataset.licence = buffer.name, buffer.license
        dataset.published, dataset.rating_count = True, rating_count
        dataset.save()
    return DatasetSize(rating_count, rater_count)


def _split_at_rater_boundaries(bucket: RatingArray) -> Iterator[RatingArray]:
    """Yield batches of about `RATINGS_PER_TRANSACTION` ratings."""
    boundaries = np.searchsorted(bucket["rater"], bucket["rater"][RATINGS_PER_TRANSACTION::RATINGS_PER_TRANSACTION])
    return (batch for batch in np.split(bucket, boundaries) if len(batch))


def _insert_raters(dataset: Dataset, rater_indices: NDArray[np.int64], ratings: RatingArray) -> None:
    """Insert the raters and their `ratings`. `rater_indices`, shape (ratings,), ascends from 0 without gaps."""
    rater_count = int(rater_indices[-1]) + 1
    rater_ids = np.array(bulk.insert_rows_returning_ids(Rater, ["dataset_id"], [dataset.pk] * rater_count))
    columns = [rater_ids[rater_indices], ratings["film"], ratings["half_stars"], ratings["timestamp"]]
    values = np.column_stack(columns).astype(object)
    values[ratings["timestamp"] == NO_TIMESTAMP, 3] = None
    bulk.insert_rows(Rating, ["rater_id", "film_id", "half_stars", "timestamp"], values.ravel().tolist())
