"""A member's rating statistics. The community's are computed on the same films, so that the two are comparable."""

import heapq
import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Avg, Count, F, QuerySet, TextField
from django.db.models.functions import Cast

from recsite.accounts.models import User
from recsite.pages.charts import build_histogram_bars
from recsite.ratings.models import Rating

MAX_COMPARISONS = 6
MIN_DEVIATION_STARS = 0.5


class GroupStatistics(NamedTuple):
    """Mean stars in a genre or a decade. `community_mean` is None if none of its films has a mean rating."""

    name: str
    film_count: int
    member_mean: float
    community_mean: float | None


class RatingComparison(NamedTuple):
    film_id: int
    title: str
    member_stars: float
    community_mean: float


@dataclass(frozen=True)
class RatingStatistics:
    overall: GroupStatistics
    bars: list[dict[str, str]]
    genres: list[GroupStatistics]
    decades: list[GroupStatistics]
    liked_more: list[RatingComparison]
    liked_less: list[RatingComparison]


def compute_statistics(member: User) -> RatingStatistics | None:
    """Return None if `member` has no ratings."""
    ratings = Rating.objects.filter(rater__member=member)
    histogram_json = Cast("film__histogram", TextField())
    rows = list(ratings.values_list("film_id", "film__title", "half_stars", "film__rating_mean", histogram_json))
    if not rows:
        return None
    comparisons = [
        RatingComparison(film_id, title, half_stars / 2, mean) for film_id, title, half_stars, mean, _ in rows if mean
    ]
    member_half_stars = [row[2] for row in rows]
    member_counts = [member_half_stars.count(half_stars) for half_stars in range(1, 11)]
    community_means = [comparison.community_mean for comparison in comparisons]
    community_mean = sum(community_means) / len(community_means) if community_means else None
    genres = _aggregate_by_name(ratings.annotate(name=F("film__genres__name")))
    decades = _aggregate_by_name(ratings.annotate(name=F("film__year") / 10 * 10))
    return RatingStatistics(
        overall=GroupStatistics("All", len(rows), sum(member_half_stars) / len(rows) / 2, community_mean),
        bars=build_histogram_bars(member_counts, _sum_normalized_histograms([row[4] for row in rows])),
        genres=sorted(genres, key=lambda genre: -genre.film_count),
        decades=sorted(decades, reverse=True),
        liked_more=_select_largest_deviations(comparisons, sign=1),
        liked_less=_select_largest_deviations(comparisons, sign=-1),
    )


def _aggregate_by_name(ratings: QuerySet[Rating]) -> list[GroupStatistics]:
    """Group `ratings` by their `name` annotation."""
    groups = ratings.filter(name__isnull=False).values_list("name")  # type: ignore[misc]
    rows = groups.annotate(
        film_count=Count("*"), half_stars_mean=Avg("half_stars"), community_mean=Avg("film__rating_mean")
    )
    return [
        GroupStatistics(str(name), film_count, half_stars_mean / 2, community_mean)
        for name, film_count, half_stars_mean, community_mean in rows
    ]


def _sum_normalized_histograms(json_histograms: list[str]) -> list[float]:
    """Give each film a weight of 1 whatever its rating count, as it has in the member's histogram."""
    # One JSON document is parsed several times faster than one per film.
    counts = np.array(list(filter(None, json.loads(f"[{','.join(json_histograms)}]")))).reshape(-1, 10)
    shares: list[float] = (counts / counts.sum(axis=1, keepdims=True)).sum(axis=0).tolist()
    return shares


def _select_largest_deviations(comparisons: list[RatingComparison], sign: int) -> list[RatingComparison]:
    """`sign` is 1 for ratings above the community's mean, and -1 for those below it."""

    def get_deviation(comparison: RatingComparison) -> float:
        return sign * (comparison.member_stars - comparison.community_mean)

    largest = heapq.nlargest(MAX_COMPARISONS, comparisons, key=get_deviation)
    return [comparison for comparison in largest if get_deviation(comparison) >= MIN_DEVIATION_STARS]
