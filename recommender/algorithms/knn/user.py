"""User-based collaborative filtering (Resnick et al., GroupLens, 1994): a weighted mean of similar raters' ratings.

In the formulas, r is the member's ratings, v another rater's, and s their similarity.
"""

from abc import abstractmethod

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.knn.base import (
    MIN_SIMILARITY,
    SCALE_MIDPOINT,
    Estimates,
    KnnMemberScorer,
    ScoreBreakdown,
    compute_mean_and_std,
    make_knn_method,
    stack_terms,
)
from recommender.algorithms.knn.rating_matrix import STAR_VALUES
from recsite.arrays.linalg import divide_or_zero
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Floats, Ints

MIN_NEIGHBORS = 3
MIN_CO_RATED_FILMS, CO_RATED_SHRINKAGE = 5, 20


class UserKnnMemberScorer(KnnMemberScorer):
    is_mean_centered = False

    @abstractmethod
    def compute_similarities(self, sums: Floats, profile: RatingProfile) -> Floats:
        """Return shape (raters,), from the (k, raters) `sums` of `compute_terms`."""

    def compute_neighbor_weights(self, sums: Floats, profile: RatingProfile) -> Floats:
        """Return the (raters,) similarities, with zero for an excluded rater or one not above MIN_SIMILARITY."""
        similarities = self.compute_similarities(sums.T.astype(float, order="C"), profile)
        return similarities * (self.rater_mask & (similarities > MIN_SIMILARITY))

    def estimate_ratings(self, sums: Floats, profile: RatingProfile, films: Ints | None) -> Estimates:
        weights = self.compute_neighbor_weights(sums, profile)
        vectors = [weights, weights > 0] + ([weights * self.matrix.rater_means] if self.is_mean_centered else [])
        histograms = self.matrix.sum_by_film(vectors, films)
        weight_sum, neighbor_counts, *rater_mean_sums = histograms @ np.ones_like(STAR_VALUES)
        mean, std = compute_mean_and_std(weight_sum, histograms[0] @ STAR_VALUES, histograms[0] @ STAR_VALUES**2)
        offset = mean - (divide_or_zero(rater_mean_sums[0], weight_sum) if self.is_mean_centered else SCALE_MIDPOINT)
        stars = _compute_mean_stars(profile) + offset if self.is_mean_centered else mean
        # The offset is halved at this many neighbors, so that three 5-star ratings do not rank a film first.
        shrinkage = 10 + self.matrix.film_counts.max(initial=0) / 10
        score = offset * neighbor_counts / (neighbor_counts + shrinkage)
        return Estimates(stars, std, neighbor_counts >= MIN_NEIGHBORS, score)

    def get_score_breakdown(self, film: int) -> ScoreBreakdown:
        raters, stars = self.matrix.get_film_ratings(film)
        weights = self.compute_neighbor_weights(self.sums, self.profile)[raters]
        is_neighbor = weights > 0
        columns = self.matrix.rater_ids[raters[is_neighbor]], weights[is_neighbor], stars[is_neighbor]
        if self.is_mean_centered:
            return ScoreBreakdown(
                *columns, self.matrix.rater_means[raters[is_neighbor]], _compute_mean_stars(self.profile)
            )
        return ScoreBreakdown(*columns)


class EuclideanMemberScorer(UserKnnMemberScorer):
    """s = 1 / (1 + sqrt(sum (r - v)^2)), over the co-rated films."""

    formula = "Similarity is 1 / (1 + distance), where the distance is between your ratings and theirs of shared films."

    def compute_terms(self, profile: RatingProfile) -> Floats:
        return stack_terms(1, (profile.stars[:, None] - STAR_VALUES) ** 2)

    def compute_similarities(self, sums: Floats, profile: RatingProfile) -> Floats:
        co_rated_counts, squared_distances = sums
        similarities: Floats = (co_rated_counts > 0) / (1 + np.sqrt(squared_distances))
        return similarities


class PearsonMemberScorer(UserKnnMemberScorer):
    """s = (n sum(r v) - sum(r) sum(v)) / sqrt((n sum(r^2) - sum(r)^2) (n sum(v^2) - sum(v)^2)), n co-rated films."""

    formula = "Similarity is the correlation between your ratings and theirs of shared films."

    def compute_terms(self, profile: RatingProfile) -> Floats:
        r, v = profile.stars[:, None], STAR_VALUES
        return stack_terms(1, r, v, r * r, v * v, r * v)

    def compute_similarities(self, sums: Floats, profile: RatingProfile) -> Floats:
        n, r, v, rr, vv, rv = sums
        return divide_or_zero(n * rv - r * v, np.sqrt((n * rr - r * r) * (n * vv - v * v)))

    def find_nearest_raters(self, limit: int) -> list[int]:
        """Return the top rater ids by s n / (n + CO_RATED_SHRINKAGE), because s has a high variance at a small n."""
        weights, co_rated_counts = self.compute_neighbor_weights(self.sums, self.profile), self.sums[:, 0]
        scores = weights * co_rated_counts / (co_rated_counts + CO_RATED_SHRINKAGE)
        raters = select_top_k(scores, limit, (weights > 0) & (co_rated_counts >= MIN_CO_RATED_FILMS))
        return [int(self.matrix.rater_ids[rater]) for rater in raters]


class UserCosineMemberScorer(UserKnnMemberScorer):
    """s = r . v / (|r| |v|), over the full rating vectors with unrated films as zero."""

    formula = "Similarity is the cosine between all your ratings and all theirs, with unrated films as zero."
    is_mean_centered = True

    def compute_terms(self, profile: RatingProfile) -> Floats:
        return stack_terms(profile.stars[:, None] * STAR_VALUES)

    def compute_similarities(self, sums: Floats, profile: RatingProfile) -> Floats:
        return divide_or_zero(sums[0], np.linalg.norm(profile.stars) * self.matrix.rater_norms)


def _compute_mean_stars(profile: RatingProfile) -> float:
    return float(profile.stars.sum()) / max(len(profile), 1)


EUCLIDEAN_METHOD = make_knn_method(
    "euclidean", "Euclidean distance", "People who gave nearly the same stars as you.", EuclideanMemberScorer
)
PEARSON_METHOD = make_knn_method(
    "pearson", "Pearson correlation", "People whose ratings rise and fall with yours.", PearsonMemberScorer
)
USER_COSINE_METHOD = make_knn_method(
    "user-cosine", "Cosine between people", "People who watch and like what you do.", UserCosineMemberScorer
)
