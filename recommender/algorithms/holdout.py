"""Holdout splits of raters' profiles, and the ranking metric over them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS, RatingProfile, Ratings
from recommender.algorithms.protocol import Ranking, Scorer
from recsite.arrays.metrics import NDCG_CUTOFF, compute_ndcg
from recsite.arrays.types import Ints, Mask

MIN_RATINGS = 10
INPUT_FRACTION = 0.8


class HoldoutSplit(NamedTuple):
    input_ratings: RatingProfile
    holdout_ratings: RatingProfile


def sample_raters(ratings: Ratings, fraction: float, max_count: int, rng: np.random.Generator) -> Ints:
    """Return a random `fraction` of the rows with at least MIN_RATINGS ratings, up to `max_count` rows."""
    eligible_rows = np.flatnonzero(np.diff(ratings.stars.indptr) >= MIN_RATINGS)
    return rng.choice(eligible_rows, min(int(len(eligible_rows) * fraction), max_count), replace=False)


def split_profile(profile: RatingProfile, rng: np.random.Generator) -> HoldoutSplit:
    """Take a random INPUT_FRACTION of the ratings as input. The split is not temporal, so timestamps are cleared."""
    is_input = rng.permutation(len(profile)) < INPUT_FRACTION * len(profile)
    undated = replace(profile, timestamps=np.zeros_like(profile.timestamps))
    return HoldoutSplit(undated.select_ratings(is_input), undated.select_ratings(~is_input))


def rank_top_ten(scorer: Scorer, holdout_split: HoldoutSplit, candidates: Mask) -> Ranking:
    """Fold in the input ratings, and rank the `candidates` that are not among them."""
    allowed = candidates.copy()
    allowed[holdout_split.input_ratings.films] = False
    return scorer.fold_in(holdout_split.input_ratings).rank(allowed, NDCG_CUTOFF)


def compute_ndcgs(splits: Sequence[HoldoutSplit], rankings: Sequence[Ranking]) -> list[float]:
    """Return the NDCG@10 of each split that has a relevant film, which is a liked one in its holdout."""
    relevances = (dict.fromkeys(holdout.films[holdout.stars >= MIN_LIKED_STARS].tolist(), 1) for _, holdout in splits)
    return [
        compute_ndcg(films.tolist(), relevance)
        for relevance, (films, _) in zip(relevances, rankings, strict=True)
        if relevance
    ]


def compute_mean_ndcg(splits: Sequence[HoldoutSplit], rankings: Sequence[Ranking]) -> float | None:
    """Return None if no split has a relevant film."""
    ndcgs = compute_ndcgs(splits, rankings)
    return float(np.mean(ndcgs)) if ndcgs else None
