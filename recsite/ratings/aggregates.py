"""Each film's count, mean and histogram: over its imported ratings and those of sharing members."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import batched

from django.db import transaction
from django.db.models import Count, QuerySet

from recsite.catalog.models import Film
from recsite.catalog.priors import refresh_renown
from recsite.core import bulk, sql
from recsite.ratings.models import ImportedHistogram, Rater, Rating, SiteMean

# A mean of fewer ratings is mostly noise.
MIN_RATERS = 5
# The weighted mean adds this many ratings at the site's mean, so that a few high ratings do not top the list.
PRIOR_RATING_COUNT = 25
DEFAULT_SITE_MEAN = 3.5
FILMS_PER_BATCH = 2000
EMPTY_HISTOGRAM = [0] * 10
UPDATE_AGGREGATES = (
    "UPDATE catalog_film SET rating_count = %s, rating_mean = %s, weighted_mean = %s, histogram = %s WHERE id = %s"
)
UPSERT_IMPORTED_HISTOGRAM = """
    INSERT INTO ratings_importedhistogram (film_id, counts) SELECT id, %s FROM catalog_film WHERE id = %s
    ON CONFLICT (film_id) DO UPDATE SET counts = excluded.counts
"""

type Histograms = dict[int, list[int]]  # by film id


def refresh_aggregates(film_ids: Sequence[int] | None = None) -> None:
    """Recompute the aggregates from all public ratings, for `film_ids` or for every film."""
    ratings = Rating.objects.all() if film_ids is None else Rating.objects.for_films(film_ids)
    films = Film.objects.all() if film_ids is None else Film.objects.filter(pk__in=film_ids)
    # Excluding the few non-imported raters lets the database scan the table once.
    not_imported = Rater.objects.members() | Rater.objects.filter(dataset__published=False)
    imported_ratings = ratings.exclude(rater__in=not_imported)
    if film_ids is not None:
        imported = _compute_histograms(imported_ratings)
    else:
        from recsite.ratings.counting import scan_histograms  # An idle worker must not import NumPy.

        imported = scan_histograms(imported_ratings)
        shared = _compute_histograms(ratings.filter(rater__in=Rater.objects.sharing_members()))
        _store_site_mean([*imported.values(), *shared.values()])
    throttle = bulk.WriteThrottle()
    for batch in batched(films.order_by("id").values_list("id", flat=True), FILMS_PER_BATCH):
        with throttle.open_transaction():
            stored = _read_imported_histograms(batch)
            changed_ids = [film_id for film_id in batch if imported.get(film_id, EMPTY_HISTOGRAM) != stored[film_id]]
            rows = [(json.dumps(imported.get(film_id, EMPTY_HISTOGRAM)), film_id) for film_id in changed_ids]
            sql.execute_many(UPSERT_IMPORTED_HISTOGRAM, rows)
            _update_film_aggregates(batch)
    refresh_renown(film_ids)


@transaction.atomic
def refresh_member_aggregates(film_ids: Collection[int]) -> None:
    """Recount only the members' ratings of `film_ids`. The cost is independent of the imported data sets' size."""
    for batch in batched(sorted(film_ids), FILMS_PER_BATCH):
        _update_film_aggregates(batch)


def _compute_histograms(ratings: QuerySet[Rating]) -> Histograms:
    histograms: defaultdict[int, list[int]] = defaultdict(EMPTY_HISTOGRAM.copy)
    for film_id, half_stars, count in ratings.values_list("film", "half_stars").annotate(count=Count("*")):
        histograms[film_id][half_stars - 1] = count
    return histograms


def _read_imported_histograms(film_ids: Sequence[int]) -> Histograms:
    stored = ImportedHistogram.objects.filter(film__in=film_ids).values_list("film", "counts")
    return dict.fromkeys(film_ids, EMPTY_HISTOGRAM) | dict(stored)


def _sum_stars(histogram: Iterable[int]) -> float:
    return sum(count * half_stars for half_stars, count in enumerate(histogram, 1)) / 2


def _store_site_mean(histograms: list[list[int]]) -> None:
    rating_count = sum(map(sum, histograms))
    # Rounded, so that a few new ratings do not rewrite every film's weighted mean.
    stars = round(sum(map(_sum_stars, histograms)) / rating_count, 2) if rating_count else DEFAULT_SITE_MEAN
    SiteMean.objects.update_or_create(pk=1, defaults={"stars": stars})


def _update_film_aggregates(film_ids: Sequence[int]) -> None:
    """`film_ids` must be sorted. Locking the films before reading the ratings prevents a lost update."""
    films = Film.objects.filter(pk__in=film_ids).order_by("id").select_for_update(no_key=True)
    stored = list(films.values_list("id", "rating_count", "rating_mean", "weighted_mean", "histogram"))
    imported = _read_imported_histograms(film_ids)
    # A range costs one index seek per member, where a list of ids would cost one per member and film.
    shared = _compute_histograms(
        Rating.objects.filter(rater__in=Rater.objects.sharing_members(), film__id__range=(film_ids[0], film_ids[-1]))
    )
    site_mean = SiteMean.objects.values_list("stars", flat=True).first() or DEFAULT_SITE_MEAN
    changes = []
    for film_id, *stored_aggregates in stored:
        histogram = list(map(sum, zip(imported[film_id], shared.get(film_id, EMPTY_HISTOGRAM), strict=True)))
        count, mean, weighted_mean = sum(histogram), None, 0.0
        if count >= MIN_RATERS:
            star_sum = _sum_stars(histogram)
            mean, weighted_mean = (
                star_sum / count,
                (star_sum + PRIOR_RATING_COUNT * site_mean) / (count + PRIOR_RATING_COUNT),
            )
        else:
            histogram = []
        if [count, mean, weighted_mean, histogram] != stored_aggregates:
            changes.append((count, mean, weighted_mean, json.dumps(histogram), film_id))
    sql.execute_many(UPDATE_AGGREGATES, changes)
