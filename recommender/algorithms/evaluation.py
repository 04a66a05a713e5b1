"""Offline evaluation of every method on holdout ratings.

One fit serves two protocols. Unseen raters: a quarter of the raters are excluded from training, and each is folded in
with 80% of their ratings. Item cold start: a tenth of the films with text are excluded with all their ratings, and are
then ranked among themselves, as new releases would be.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS, Features, Ratings, TrainingData
from recommender.algorithms.fitting import fit_methods, load_scorers
from recommender.algorithms.holdout import HoldoutSplit, compute_mean_ndcg, rank_top_ten, sample_raters, split_profile
from recommender.algorithms.protocol import Method, Ranking, ReportStep, Scorer, build_ranking
from recsite.arrays.metrics import NDCG_CUTOFF
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Mask

MAX_RATINGS = 2_000_000
TEST_RATER_FRACTION, MAX_TEST_RATERS = 0.25, 300
NEW_FILM_FRACTION, MIN_NEW_FILMS = 0.1, 2 * NDCG_CUTOFF
BASELINE_NAME = "tf-idf profile"


@dataclass(frozen=True)
class MethodMetrics:
    """A metric is None if it has no samples. The field names are keys of stored JSON."""

    method: str
    ndcg: float | None = None
    rmse: float | None = None
    answered: float | None = None  # the fraction of holdout ratings with a prediction
    coverage: float | None = None  # the fraction of the catalog in at least one top ten
    new_film_ndcg: float | None = None


@dataclass(frozen=True)
class EvaluationReport:
    """The field names are keys of stored JSON."""

    ratings: int  # in the training set
    raters: int  # in the test set
    new_films: int
    results: list[MethodMetrics]


def evaluate_on_holdout(
    methods: Collection[Method], data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep, seed: int = 0
) -> EvaluationReport | None:
    """Return None if too few raters have enough ratings to form a test set."""
    rng = np.random.default_rng(seed)
    ratings = data.ratings.select_raters(rng.random(len(data.ratings.rater_ids)) * data.ratings.stars.nnz < MAX_RATINGS)
    test_rows = sample_raters(ratings, TEST_RATER_FRACTION, MAX_TEST_RATERS, rng)
    if not len(test_rows):
        return None
    is_new = _sample_new_films(ratings, data.features, rng)
    training = ratings.select_raters(~np.isin(np.arange(len(ratings.rater_ids)), test_rows))
    training = training.filter_ratings(~is_new[training.stars.indices])
    arrays = fit_methods(methods, replace(data, ratings=training), run_blocks, report_step)

    profiles = [ratings.get_profile(row) for row in test_rows]
    splits = [split_profile(profile.select_ratings(~is_new[profile.films]), rng) for profile in profiles]
    cold_splits = [
        HoldoutSplit(input_ratings, profile.select_ratings(is_new[profile.films]))
        for (input_ratings, _), profile in zip(splits, profiles, strict=True)
        if is_new.any()
    ]
    results = []
    for name, scorer in load_scorers(methods, arrays).items():
        report_step(f"Measuring {name}")
        rankings = [rank_top_ten(scorer, cold_split, is_new) for cold_split in cold_splits]
        metrics = _compute_metrics(name, scorer, splits, ~is_new)
        results.append(replace(metrics, new_film_ndcg=compute_mean_ndcg(cold_splits, rankings)))
    if cold_splits:
        rankings = [_rank_by_tfidf(data.features, cold_split, is_new) for cold_split in cold_splits]
        results.append(MethodMetrics(BASELINE_NAME, new_film_ndcg=compute_mean_ndcg(cold_splits, rankings)))
    return EvaluationReport(training.stars.nnz, len(test_rows), int(is_new.sum()), results)


def _sample_new_films(ratings: Ratings, features: Features, rng: np.random.Generator) -> Mask:
    """Return the cold-start films, or an all-false mask if the sample has fewer than MIN_NEW_FILMS."""
    has_text = features.has_text
    is_new: Mask = has_text & (ratings.film_counts >= 5) & (rng.random(len(has_text)) < NEW_FILM_FRACTION)
    return is_new if is_new.sum() >= MIN_NEW_FILMS else np.zeros_like(is_new)


def _compute_metrics(name: str, scorer: Scorer, splits: list[HoldoutSplit], candidates: Mask) -> MethodMetrics:
    rankings = [rank_top_ten(scorer, holdout_split, candidates) for holdout_split in splits]
    errors = np.concatenate(
        [scorer.fold_in(inputs).predict(holdout.films).stars - holdout.stars for inputs, holdout in splits]
    )
    valid_errors = errors[~np.isnan(errors)]
    return MethodMetrics(
        name,
        ndcg=compute_mean_ndcg(splits, rankings),
        rmse=float(np.sqrt(np.mean(valid_errors**2))) if len(valid_errors) else None,
        answered=len(valid_errors) / max(len(errors), 1),
        coverage=len(np.unique(np.concatenate([ranking.films for ranking in rankings]))) / int(candidates.sum()),
    )


def _rank_by_tfidf(features: Features, holdout_split: HoldoutSplit, candidates: Mask) -> Ranking:
    """The cold-start baseline: rank `candidates` by their summed tf-idf cosine with the liked input films."""
    inputs = holdout_split.input_ratings
    liked_vectors = features.text_tfidf[inputs.films[inputs.stars >= MIN_LIKED_STARS]]
    return build_ranking(features.text_tfidf @ liked_vectors.sum(axis=0), candidates, NDCG_CUTOFF)
