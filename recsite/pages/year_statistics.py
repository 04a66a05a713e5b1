"""The statistics of one calendar year of a member's diary."""

import calendar
import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from recommender.algorithms.data import MEAN_ACCLAIM, MIN_FAVORITE_STARS, STARS_PER_ACCLAIM_LEVEL
from recsite.accounts.models import User
from recsite.catalog.models import Credit, Facet
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.core import sql
from recsite.pages.charts import Bar, build_bars, build_histogram_bars

MAX_GROUP_COUNT, MAX_BEST_FILM_COUNT, MAX_SURPRISE_COUNT = 8, 6, 5
MIN_SURPRISE_STARS = 1.0
STARS_AT_MEAN_ACCLAIM = 3.5

YEAR_CONDITION = "member_id = %s AND watched_on BETWEEN %s AND %s"
# Oldest first. A viewing without stars takes those of the current rating.
VIEWINGS_QUERY = f"""
    SELECT film_id, CAST(substr(CAST(watched_on AS TEXT), 6, 2) AS INTEGER), CAST(is_rewatch AS INTEGER), runtime,
        coalesce(half_stars, (SELECT half_stars FROM ratings_rating WHERE rater_id = %s AND film_id = film.id)),
        rating_mean, acclaim_level
    FROM diary_viewing viewing LEFT JOIN catalog_film film ON film.id = viewing.film_id
    WHERE {YEAR_CONDITION} ORDER BY watched_on, viewing.id
"""
# The concatenation keeps SQLite off the index of facets by kind, which covers the whole catalog.
GROUPS_QUERY = f"""
    WITH watched AS (SELECT film_id FROM diary_viewing WHERE {YEAR_CONDITION})
    SELECT 'genre', name, film_count FROM catalog_genre JOIN (
        SELECT genre_id, count(*) AS film_count FROM catalog_film_genres
        WHERE film_id IN (SELECT film_id FROM watched) GROUP BY genre_id
    ) counts ON genre_id = id
    UNION ALL
    SELECT 'country', name, count(*) FROM catalog_facet
    WHERE film_id IN (SELECT film_id FROM watched) AND kind || '' = '{Facet.Kind.COUNTRY}' GROUP BY name
    UNION ALL
    SELECT 'director', name, count(*) FROM catalog_credit
    WHERE film_id IN (SELECT film_id FROM watched) AND role = '{Credit.Role.DIRECTOR}' GROUP BY name
"""


class ViewingRow(NamedTuple):
    film_id: int | None
    month: int
    is_rewatch: int
    runtime: int | None
    half_stars: int | None
    rating_mean: float | None
    acclaim_level: int | None


class GroupChart(NamedTuple):
    """The genres, countries or directors with the most films. `parameter` is their filter of the catalog."""

    heading: str
    parameter: str
    group_count: int
    bars: list[Bar]


class RatedFilm(NamedTuple):
    film: FilmSummary
    stars: float


@dataclass(frozen=True)
class YearStatistics:
    viewing_count: int
    film_count: int
    rewatch_count: int
    hour_count: int
    unknown_runtime_count: int
    mean_stars: float | None
    viewings_by_month: list[Bar]
    hours_by_month: list[Bar]
    star_bars: list[dict[str, str]]
    group_charts: list[GroupChart]
    best_films: list[RatedFilm]
    better_than_expected: list[RatedFilm]
    worse_than_expected: list[RatedFilm]


def compute_year_statistics(member: User, year: int) -> YearStatistics | None:
    """Return None if `member` has no viewing in `year`. A film's stars are those of its last viewing in the year."""
    parameters = [member.pk, date(year, 1, 1).isoformat(), date(year, 12, 31).isoformat()]
    rows = list(map(ViewingRow._make, sql.fetch_rows(VIEWINGS_QUERY, [member.rater.pk, *parameters])))
    if not rows:
        return None
    viewing_counts, minutes = [0] * 12, [0] * 12
    for row in rows:
        viewing_counts[row.month - 1] += 1
        minutes[row.month - 1] += row.runtime or 0
    film_ids = [row.film_id for row in rows if row.film_id]
    star_counts = Counter(row.half_stars for row in rows if row.half_stars)
    return YearStatistics(
        len(rows),
        film_count=len(set(film_ids)) + len(rows) - len(film_ids),
        rewatch_count=sum(row.is_rewatch for row in rows),
        hour_count=round(sum(minutes) / 60),
        unknown_runtime_count=sum(not row.runtime for row in rows),
        mean_stars=sum(star_counts.elements()) / star_counts.total() / 2 if star_counts else None,
        viewings_by_month=build_bars(calendar.month_name[1:], viewing_counts),
        hours_by_month=build_bars(calendar.month_name[1:], [round(count / 60) for count in minutes]),
        star_bars=build_histogram_bars([star_counts[half_stars] for half_stars in range(1, 11)]),
        group_charts=_build_group_charts(parameters),
        **_select_notable_films(member, rows),
    )


def _build_group_charts(parameters: Sequence[object]) -> list[GroupChart]:
    rows, charts = sql.fetch_rows(GROUPS_QUERY, parameters), []
    for heading, parameter in [("Genres", "genre"), ("Countries", "country"), ("Directors", "director")]:
        groups = [(-film_count, name) for kind, name, film_count in rows if kind == parameter]
        if largest := heapq.nsmallest(MAX_GROUP_COUNT, groups):
            bars = build_bars([name for _, name in largest], [-negated_count for negated_count, _ in largest])
            charts.append(GroupChart(heading, parameter, len(groups), bars))
    return charts


def _select_notable_films(member: User, rows: Sequence[ViewingRow]) -> dict[str, list[RatedFilm]]:
    """Among films with equal stars, one that is new to the member ranks first, and then the better regarded."""
    rated_rows = {row.film_id: row for row in rows if row.film_id and row.half_stars}
    stars = {film_id: (row.half_stars or 0) / 2 for film_id, row in rated_rows.items()}
    expected_stars = {film_id: _estimate_reputation(row) for film_id, row in rated_rows.items()}
    deviations = {film_id: stars[film_id] - expected for film_id, expected in expected_stars.items() if expected}
    min_stars = max(min(heapq.nlargest(MAX_BEST_FILM_COUNT, stars.values()), default=0), MIN_FAVORITE_STARS)
    best_ids = [film_id for film_id, film_stars in stars.items() if film_stars >= min_stars]
    best_ids.sort(key=lambda pk: (-stars[pk], rated_rows[pk].is_rewatch, -(expected_stars[pk] or 0)))
    id_lists = {"best_films": best_ids[:MAX_BEST_FILM_COUNT]}
    for name, sign in [("better_than_expected", 1), ("worse_than_expected", -1)]:
        candidates = [(sign * value, pk) for pk, value in deviations.items() if sign * value >= MIN_SURPRISE_STARS]
        id_lists[name] = [film_id for _, film_id in heapq.nlargest(MAX_SURPRISE_COUNT, candidates)]
    all_ids = list(set().union(*id_lists.values()))
    films = {film.id: film for film in get_film_summaries(all_ids, member.pk, include_withdrawn=True)}
    return {name: [RatedFilm(films[pk], stars[pk]) for pk in ids if pk in films] for name, ids in id_lists.items()}


def _estimate_reputation(row: ViewingRow) -> float | None:
    """Return the community's mean stars, or else an estimate from the film's acclaim, which is never displayed."""
    if row.rating_mean or row.acclaim_level is None:
        return row.rating_mean
    return STARS_AT_MEAN_ACCLAIM + STARS_PER_ACCLAIM_LEVEL * (row.acclaim_level - MEAN_ACCLAIM)
