"""The sanity check that a new model must pass before it is published.

It scores raters from the training set, so that the published model uses every rating and nothing is fitted twice. The
metrics are therefore optimistic, but still detect a broken model. The `evaluation` module gives unbiased ones.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recommender.algorithms.data import Ratings
from recommender.algorithms.holdout import compute_ndcgs, rank_top_ten, sample_raters, split_profile
from recommender.algorithms.protocol import Scorer
from recsite.arrays.types import Arrays

MAX_SAMPLED_RATERS = 100
MIN_RATERS_TO_COMPARE = 50
MIN_NDCG_RATIO = 0.7  # of `best` to `popular`
MIN_STANDARD_ERRORS = 2


class ModelValidationError(Exception):
    """The model must not be published. The message is a clause that can follow "because"."""


class ValidationNdcg(NamedTuple):
    """NDCG@10 by method name, or None if no sampled rater has a relevant holdout film."""

    best: float | None
    popular: float | None


def validate_model(arrays: Arrays, scorers: Mapping[str, Scorer], ratings: Ratings) -> ValidationNdcg:
    """Raise `ModelValidationError` for a non-finite value, or for an NDCG ratio clearly under MIN_NDCG_RATIO."""
    for name, array in arrays.items():
        _require_finite(f"the values of array {name}", [array])
    rng = np.random.default_rng(0)
    splits = [
        split_profile(ratings.get_profile(row), rng) for row in sample_raters(ratings, 1, MAX_SAMPLED_RATERS, rng)
    ]
    all_films = np.ones(ratings.stars.shape[1], bool)
    rankings = {}
    for name, scorer in scorers.items():
        method_splits = splits if name in ValidationNdcg._fields else splits[:1]
        rankings[name] = [rank_top_ten(scorer, holdout_split, all_films) for holdout_split in method_splits]
        _require_finite(f"the scores of {name}", (ranking.scores for ranking in rankings[name]))
    predictions = (scorers["best"].fold_in(inputs).predict(holdout.films) for inputs, holdout in splits)
    _require_finite("the predicted stars", predictions)
    best_ndcgs, popular_ndcgs = (compute_ndcgs(splits, rankings[name]) for name in ValidationNdcg._fields)
    if not best_ndcgs:
        return ValidationNdcg(None, None)
    best, popular = float(np.mean(best_ndcgs)), float(np.mean(popular_ndcgs))
    if len(splits) >= MIN_RATERS_TO_COMPARE and is_clearly_worse(best_ndcgs, popular_ndcgs):
        details = f"NDCG@10 {best:.3f} against {popular:.3f}; the minimum ratio is {MIN_NDCG_RATIO}"
        raise ModelValidationError(f"its rankings are clearly worse than the most popular films ({details})")
    return ValidationNdcg(best, popular)


def is_clearly_worse(ndcgs: Sequence[float], baseline_ndcgs: Sequence[float]) -> bool:
    """A paired test. Where few lists have a hit, the ratio of the two means would reject a sound model by chance."""
    shortfalls = MIN_NDCG_RATIO * np.array(baseline_ndcgs) - np.array(ndcgs)
    return bool(shortfalls.mean() > MIN_STANDARD_ERRORS * shortfalls.std() / np.sqrt(len(shortfalls)))


def _require_finite(description: str, arrays: Iterable[ArrayLike]) -> None:
    if not all(np.isfinite(np.asarray(array)).all() for array in arrays):
        raise ModelValidationError(f"{description} are not finite")
