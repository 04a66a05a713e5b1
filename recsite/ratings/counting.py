"""Histograms of millions of ratings. NumPy counts a table scan faster than SQLite sorts it for GROUP BY."""

import numpy as np
from django.db.models import F, Max, Min, QuerySet, StringAgg, TextField, Value
from django.db.models.functions import Cast

from recsite.ratings.models import Rating

BIN_COUNT = 10
IDS_PER_QUERY = 4_000_000


def scan_histograms(ratings: QuerySet[Rating]) -> dict[int, list[int]]:
    """Return the counts of each half star by film id, for the films that have any of `ratings`."""
    # SQLite reads an extreme from the index only if the query has no other aggregate.
    first_id, last_id = (Rating.objects.aggregate(id=extreme("id", default=0))["id"] for extreme in (Min, Max))
    bins = StringAgg(Cast(F("film") * BIN_COUNT + F("half_stars") - 1, TextField()), Value(" "))
    counts = np.zeros(0, np.int64)
    for start in range(first_id, last_id + 1, IDS_PER_QUERY):
        text = ratings.filter(id__gte=start, id__lt=start + IDS_PER_QUERY).aggregate(bins=bins)["bins"]
        batch_counts = np.bincount(np.fromstring(text or "", np.int64, sep=" "), minlength=len(counts))
        batch_counts[: len(counts)] += counts
        counts = batch_counts
    histograms = np.pad(counts, (0, -len(counts) % BIN_COUNT)).reshape(-1, BIN_COUNT)
    film_ids = np.flatnonzero(histograms.any(axis=1))
    return dict(zip(film_ids.tolist(), histograms[film_ids].tolist(), strict=True))
