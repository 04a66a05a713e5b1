"""The non-personalized baseline: films with many ratings and a high mean.

    mean  = (sum of stars + 5 x prior mean) / (rating count + 5)
    score = audience x (mean - 2.5), with ties broken by having text, then by release year

The prior mean is the global mean, moved by the film's acclaim. Without priors, the audience is the rating count.
A member's predicted stars are the film's mean plus the member's damped bias.
"""

from dataclasses import dataclass

import numpy as np

from recommender.algorithms.data import (
    DEFAULT_ACCLAIM,
    MEAN_ACCLAIM,
    STARS_PER_ACCLAIM_LEVEL,
    RatingProfile,
    TrainingData,
)
from recommender.algorithms.protocol import Method, Predictions, Ranking, ReportStep, build_predictions, build_ranking
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Arrays, Floats, Ints, Mask

MIN_RATERS = 5  # for a film to have, or to be, a collaborative neighbor
DAMPING = 5  # the pseudo-count of ratings at the prior
PRIOR_MEAN, PRIOR_STD = 3.5, 0.9  # of a rating, in stars


def fit(data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep) -> Arrays:
    ratings = data.ratings
    counts, totals = ratings.film_counts, ratings.stars.sum(axis=0).astype(float)
    global_mean = (totals.sum() + DAMPING * PRIOR_MEAN) / (counts.sum() + DAMPING)
    acclaim = np.nan_to_num(
        data.facts.acclaim - MEAN_ACCLAIM, nan=(DEFAULT_ACCLAIM - MEAN_ACCLAIM) * data.prior_coverage
    )
    means = (totals + DAMPING * (global_mean + STARS_PER_ACCLAIM_LEVEL * acclaim)) / (counts + DAMPING)
    tie_break = 1e-3 * data.features.has_text + 1e-7 * np.nan_to_num(data.features.years.astype(float))
    return {"counts": counts, "means": means, "scores": data.audience * (means - 2.5) + tie_break}


def estimate_member_mean(stars: Floats) -> float:
    """Return the mean of `stars`, shrunk toward PRIOR_MEAN with a pseudo-count of 2."""
    return float(stars.sum() + 2 * PRIOR_MEAN) / (len(stars) + 2)


class PopularityScorer:
    def __init__(self, arrays: Arrays) -> None:
        self.means, self.scores = arrays["means"], arrays["scores"]

    def fold_in(self, profile: RatingProfile) -> PopularityMemberScorer:
        member_bias = (profile.stars - self.means[profile.films]).sum() / (len(profile) + DAMPING)
        return PopularityMemberScorer(self.means, self.scores, member_bias)


@dataclass(frozen=True)
class PopularityMemberScorer:
    means: Floats
    scores: Floats
    member_bias: float

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        return build_ranking(self.scores, allowed, limit)

    def predict(self, films: Ints) -> Predictions:
        return build_predictions(self.means[films] + self.member_bias, PRIOR_STD)

    def explain_scores(self, films: Ints) -> list[list[int]]:
        return [[] for _ in films]


METHOD = Method("popular", "Popular", "What most people have seen, and rated well.", fit, PopularityScorer)
