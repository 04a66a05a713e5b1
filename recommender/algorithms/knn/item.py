"""Item-based collaborative filtering (Sarwar et al., 2001): a weighted mean of the member's own ratings."""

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
from recommender.algorithms.knn.rating_matrix import STAR_VALUES, RatingMatrix
from recommender.algorithms.protocol import Ranking, build_ranking
from recsite.arrays.linalg import divide_or_zero
from recsite.arrays.types import Floats, Ints, Mask


class ItemCosineMemberScorer(KnnMemberScorer):
    """sum(s r) / sum(s) over the member's ratings r, with s the cosine of two films' rating columns.

    With U the (raters, films) ratings scaled to unit columns, sum(s r) is U'(U r) for all films at once, so no
    (films, films) matrix is formed.
    """

    formula = "Similarity is the cosine between everybody's ratings of the two films, with no rating as zero."
    is_item_based = True

    def __init__(self, matrix: RatingMatrix, profile: RatingProfile) -> None:
        self.film_norms = matrix.compute_film_norms(profile.excluded_rater_ids)
        super().__init__(matrix, profile)

    def compute_terms(self, profile: RatingProfile) -> Floats:
        u, r = divide_or_zero(STAR_VALUES, self.film_norms[profile.films, None]), profile.stars[:, None]
        return stack_terms(u, u * r, u * r * r)

    def estimate_ratings(self, sums: Floats, profile: RatingProfile, films: Ints | None) -> Estimates:
        weight_sum, weighted_sum, square_sum = self._sum_over_raters(sums, films)
        mean, std = compute_mean_and_std(weight_sum, weighted_sum, square_sum)
        return Estimates(mean, std, *_compute_support_and_score(weight_sum, weighted_sum))

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        """Omits sum(s r^2), which would cost a third pass over every rating."""
        is_supported, score = _compute_support_and_score(*self._sum_over_raters(self.sums[:, :2], None))
        return build_ranking(score, allowed & is_supported, limit)

    def get_score_breakdown(self, film: int) -> ScoreBreakdown:
        profile = self.profile
        raters, stars = self.matrix.get_film_ratings(film)
        column = np.bincount(raters, stars, len(self.rater_mask)).astype(float) * self.rater_mask
        products = self.matrix.sum_by_film([column], profile.films)[0] @ STAR_VALUES
        similarities = divide_or_zero(products, self.film_norms[profile.films] * np.linalg.norm(column))
        is_neighbor = similarities > MIN_SIMILARITY
        return ScoreBreakdown(profile.films[is_neighbor], similarities[is_neighbor], profile.stars[is_neighbor])

    def _sum_over_raters(self, sums: Floats, films: Ints | None) -> Floats:
        """Return U' times each column of the (raters, k) `sums`, shape (k, films)."""
        histograms = self.matrix.sum_by_film((column * self.rater_mask for column in sums.T), films)
        return divide_or_zero(histograms @ STAR_VALUES, self.film_norms if films is None else self.film_norms[films])


def _compute_support_and_score(weight_sum: Floats, weighted_sum: Floats) -> tuple[Mask, Floats]:
    # The score is not divided by `weight_sum`: the mean alone does not distinguish high similarities from low ones.
    return weight_sum > MIN_SIMILARITY, weighted_sum - SCALE_MIDPOINT * weight_sum


ITEM_COSINE_METHOD = make_knn_method(
    "item-cosine",
    "Cosine between films",
    "Films rated by the same people as the ones you like.",
    ItemCosineMemberScorer,
)
