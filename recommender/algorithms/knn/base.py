"""The base of the k-NN methods. Each predicts a similarity-weighted mean, and defines its own similarity."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.knn.rating_matrix import RatingMatrix, fit
from recommender.algorithms.protocol import (
    Method,
    Predictions,
    Ranking,
    build_predictions,
    build_ranking,
    select_explanations,
)
from recsite.arrays.linalg import divide_or_zero
from recsite.arrays.parallel import map_blocks
from recsite.arrays.types import Arrays, Floats, Ints, Mask

MIN_SIMILARITY = 1e-6
SCALE_MIDPOINT = 2.75
MAX_EXPLANATION_CANDIDATES = 8


class Estimates(NamedTuple):
    """Each field has one value per requested film."""

    stars: Floats  # not clipped to the rating scale
    std: Floats  # of the ratings that were averaged
    is_supported: Mask  # whether there are enough neighbors for a prediction
    score: Floats  # for ranking: the stars, weighted by their support


@dataclass(frozen=True)
class ScoreBreakdown:
    """The terms of one prediction: member_mean + sum(similarity x (stars - mean)) / sum(similarity)."""

    neighbors: Ints  # rater ids, or the member's rated films for an item-based method
    similarities: Floats
    stars: Floats
    means: Floats | None = None  # None unless the method is mean-centered
    member_mean: float = 0.0

    @property
    def products(self) -> Floats:
        return self.similarities * (self.stars if self.means is None else self.stars - self.means)


class KnnMemberScorer(ABC):
    """The terms of `compute_terms` are summed for each rater, and `estimate_ratings` maps those sums to stars."""

    formula: str  # shown on the score breakdown page
    is_item_based = False

    def __init__(self, matrix: RatingMatrix, profile: RatingProfile) -> None:
        self.matrix = matrix
        self.profile = profile
        self.rater_mask = matrix.build_rater_mask(profile.excluded_rater_ids)
        self.sums = matrix.sum_by_rater(profile.films, self.compute_terms(profile))

    @abstractmethod
    def compute_terms(self, profile: RatingProfile) -> Floats:
        """Return what a rater's rating adds to their k sums, by film and star value: shape (len(profile), 10, k)."""

    @abstractmethod
    def estimate_ratings(self, sums: Floats, profile: RatingProfile, films: Ints | None) -> Estimates:
        """Estimate `films`, or every film if it is None, from the (raters, k) `sums` over `profile`."""

    @abstractmethod
    def get_score_breakdown(self, film: int) -> ScoreBreakdown: ...

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        estimates = self.estimate_ratings(self.sums, self.profile, None)
        return build_ranking(estimates.score, allowed & estimates.is_supported, limit)

    def predict(self, films: Ints) -> Predictions:
        estimates = self.estimate_ratings(self.sums, self.profile, films)
        return build_predictions(np.where(estimates.is_supported, estimates.stars, np.nan), estimates.std)

    def explain_scores(self, films: Ints) -> list[list[int]]:
        """Leave-one-out attribution over the member's MAX_EXPLANATION_CANDIDATES highest-rated films."""
        profile = self.profile
        order = np.lexsort((self.matrix.film_counts[profile.films], profile.stars))[::-1]
        candidates = order[profile.is_favorite[order]][:MAX_EXPLANATION_CANDIDATES]

        def score_without(index: int) -> Floats:
            is_removed = np.arange(len(profile)) == index
            removed, remaining = profile.select_ratings(is_removed), profile.select_ratings(~is_removed)
            sums = self.sums - self.matrix.sum_by_rater(removed.films, self.compute_terms(removed))
            return self.estimate_ratings(sums, remaining, films).score

        scores = self.estimate_ratings(self.sums, profile, films).score
        effects = np.zeros((len(films), len(candidates)))
        for column, scores_without in enumerate(map_blocks(score_without, candidates, in_threads=self.matrix.is_large)):
            effects[:, column] = scores - scores_without
        return select_explanations(effects - 1e-5, profile.films[candidates])  # 1e-5 excludes rounding error


@dataclass(frozen=True)
class KnnScorer:
    rating_matrix: RatingMatrix
    member_scorer_class: type[KnnMemberScorer]

    def fold_in(self, profile: RatingProfile) -> KnnMemberScorer:
        return self.member_scorer_class(self.rating_matrix, profile)


def make_knn_method(name: str, label: str, summary: str, member_scorer_class: type[KnnMemberScorer]) -> Method:
    def load_scorer(arrays: Arrays) -> KnnScorer:
        return KnnScorer(RatingMatrix(arrays), member_scorer_class)

    return Method(name, label, summary, fit, load_scorer, has_score_breakdown=True)


def stack_terms(*terms: Floats | float) -> Floats:
    """Broadcast k terms in the member's stars, (rated films, 1), and STAR_VALUES, (10,), to (rated films, 10, k)."""
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def compute_mean_and_std(weight_sum: Floats, weighted_sum: Floats, square_sum: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean and standard deviation of x, from sum(s), sum(s x) and sum(s x^2).

    The standard deviation has a floor of 0.5 stars, because a few equal ratings would underestimate it.
    """
    mean = divide_or_zero(weighted_sum, weight_sum)
    return mean, np.sqrt(np.maximum(divide_or_zero(square_sum, weight_sum) - mean**2, 0.25))
