"""The services that display other raters' ratings: similar raters, and the score breakdown of a kNN method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

import numpy as np

from recommender.algorithms.knn.base import ScoreBreakdown
from recommender.algorithms.protocol import NO_FILM
from recommender.serving import RecommenderModel, model_store
from recommender.taste_match import MAX_AGREEMENT_GAP_STARS, align_ratings
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Ints
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.ratings.models import Rater
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_ratings_by_rater

MAX_SIMILAR_RATERS = 10
MAX_FILMS_PER_TABLE = 4
MAX_BREAKDOWN_ROWS = 30
MIN_DISAGREEMENT_GAP_STARS = 1.5

type StarPairs = dict[int, tuple[float, float]]  # by film id: (the member's stars, the other rater's stars)
type SharedRatingTables = tuple[list[SharedRating], list[SharedRating]]  # the agreements and the disagreements


class RatingComparison(NamedTuple):
    correlation: float
    shared_film_count: int
    agreements: StarPairs  # by descending sum of stars
    disagreements: StarPairs  # by descending gap


class SharedRating(NamedTuple):
    film: FilmSummary
    member_stars: float
    rater_stars: float


@dataclass(frozen=True)
class SimilarRater:
    rater: Rater
    similarity: float
    shared_film_count: int
    agreements: list[SharedRating]
    disagreements: list[SharedRating]


class BreakdownRow(NamedTuple):
    neighbor: Rater | FilmSummary | None  # None if it was deleted after the score was computed
    similarity: float
    stars: float
    mean: float | None
    product: float


@dataclass(frozen=True)
class BreakdownTotals:
    neighbor_count: int
    similarity: float
    product: float


@dataclass(frozen=True)
class BreakdownTable:
    formula: str
    is_item_based: bool
    rows: list[BreakdownRow]  # the MAX_BREAKDOWN_ROWS nearest neighbors
    remainder: BreakdownTotals  # over the neighbors that are not in `rows`
    total: BreakdownTotals
    member_mean: float | None  # None unless the method is mean-centered
    predicted_stars: float | None  # None if there are too few neighbors


def is_correlation_undefined(history: History, method: str = "pearson") -> bool:
    """Whether `method` is Pearson's and the stars of `history` have zero variance, so that no rater is a neighbor."""
    return method == "pearson" and len(set(history.stars.values())) == 1


def find_similar_raters(history: History) -> list[SimilarRater]:
    """Return the public raters most correlated with `history`, each with the top agreements and disagreements."""
    if not (model := model_store.get_model()):
        return []
    rater_ids = model.create_pearson_scorer(history).find_nearest_raters(MAX_SIMILAR_RATERS)
    raters, ratings = _load_public_raters(rater_ids), get_ratings_by_rater(rater_ids)
    comparisons = {
        pk: _compare_ratings(history.ratings, ratings[pk]) for pk in rater_ids if pk in raters and pk in ratings
    }
    films = _load_compared_films(comparisons.values())
    return [
        SimilarRater(
            raters[pk], comparison.correlation, comparison.shared_film_count, *_attach_films(comparison, films)
        )
        for pk, comparison in comparisons.items()
        if comparison.correlation > 0
    ]


def list_shared_ratings(member_ratings: PackedRatings, rater_ratings: PackedRatings) -> SharedRatingTables:
    comparison = _compare_ratings(member_ratings, rater_ratings)
    return _attach_films(comparison, _load_compared_films([comparison]))


def _load_public_raters(rater_ids: list[int]) -> dict[int, Rater]:
    """Each rater's member is loaded with it, so that a named one's name can be displayed."""
    return Rater.objects.public().select_related("member").in_bulk(rater_ids)


def _load_compared_films(comparisons: Iterable[RatingComparison]) -> dict[int, FilmSummary]:
    film_ids = [pk for comparison in comparisons for pk in (*comparison.agreements, *comparison.disagreements)]
    return {film.id: film for film in get_film_summaries(film_ids)}


def _attach_films(comparison: RatingComparison, films: Mapping[int, FilmSummary]) -> SharedRatingTables:
    def build_table(star_pairs: StarPairs) -> list[SharedRating]:
        return [SharedRating(films[film_id], *stars) for film_id, stars in star_pairs.items() if film_id in films]

    return build_table(comparison.agreements), build_table(comparison.disagreements)


def _compare_ratings(member_ratings: PackedRatings, rater_ratings: PackedRatings) -> RatingComparison:
    """Recompute the correlation, so that it covers the same films as the tables, unindexed films included."""
    aligned = align_ratings(member_ratings, rater_ratings)
    (film_ids, member_stars, rater_stars), gaps = aligned, aligned.gaps

    def get_star_pairs(indices: Ints) -> StarPairs:
        return {int(film_ids[index]): (float(member_stars[index]), float(rater_stars[index])) for index in indices}

    agreements = select_top_k(member_stars + rater_stars, MAX_FILMS_PER_TABLE, gaps <= MAX_AGREEMENT_GAP_STARS)
    disagreements = select_top_k(gaps, MAX_FILMS_PER_TABLE, gaps >= MIN_DISAGREEMENT_GAP_STARS)
    correlation = aligned.compute_correlation() or 0
    return RatingComparison(correlation, len(film_ids), get_star_pairs(agreements), get_star_pairs(disagreements))


def get_score_breakdown(history: History, method: str, film_id: int) -> BreakdownTable | None:
    """Return the terms of the prediction by the kNN method `method`, or None if `film_id` is unindexed."""
    model = model_store.get_model()
    if not model or (rows := model.catalog_index.find_rows([film_id]))[0] == NO_FILM:
        return None
    scorer = model.create_knn_scorer(method, history)
    breakdown, stars = scorer.get_score_breakdown(int(rows[0])), float(scorer.predict(rows).stars[0])
    order = np.argsort(-breakdown.similarities, kind="stable")
    return BreakdownTable(
        scorer.formula,
        scorer.is_item_based,
        _build_breakdown_rows(model, breakdown, order[:MAX_BREAKDOWN_ROWS], scorer.is_item_based),
        remainder=_sum_terms(breakdown, order[MAX_BREAKDOWN_ROWS:]),
        total=_sum_terms(breakdown, order),
        member_mean=None if breakdown.means is None else breakdown.member_mean,
        predicted_stars=None if isnan(stars) else stars,
    )


def _sum_terms(breakdown: ScoreBreakdown, indices: Ints) -> BreakdownTotals:
    similarities, products = breakdown.similarities[indices], breakdown.products[indices]
    return BreakdownTotals(len(indices), float(similarities.sum()), float(products.sum()))


def _build_breakdown_rows(
    model: RecommenderModel, breakdown: ScoreBreakdown, indices: Ints, is_item_based: bool
) -> list[BreakdownRow]:
    neighbors_by_id: Mapping[int, Rater | FilmSummary]
    if is_item_based:
        neighbor_ids = model.catalog_index.film_ids[breakdown.neighbors[indices]].tolist()
        neighbors_by_id = {film.id: film for film in get_film_summaries(neighbor_ids, include_withdrawn=True)}
    else:
        neighbor_ids = breakdown.neighbors[indices].tolist()
        neighbors_by_id = _load_public_raters(neighbor_ids)
    means = [None] * len(neighbor_ids) if breakdown.means is None else breakdown.means[indices].tolist()
    similarities, stars, products = (
        column[indices].tolist() for column in (breakdown.similarities, breakdown.stars, breakdown.products)
    )
    neighbors = map(neighbors_by_id.get, neighbor_ids)
    return list(map(BreakdownRow, neighbors, similarities, stars, means, products, strict=True))
