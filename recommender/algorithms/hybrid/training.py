"""Train the hybrid method: the reranker on out-of-fold examples, then the base models on every rating."""

from collections.abc import Iterator
from itertools import batched

import numpy as np

from recommender.algorithms.data import MEAN_ACCLAIM, STARS_PER_ACCLAIM_LEVEL, Ratings, TrainingData, WarmStart
from recommender.algorithms.hybrid.attribute_model import fit_attribute_model
from recommender.algorithms.hybrid.embeddings import (
    ContentEmbeddings,
    compute_content_embeddings,
    compute_implicit_embeddings,
    fit_item_embeddings,
)
from recommender.algorithms.hybrid.examples import MIN_PROFILE_LENGTH, RankingExample, generate_examples
from recommender.algorithms.hybrid.factorization import ITERATIONS, fit_factorization
from recommender.algorithms.hybrid.item_weights import MAX_HEAD_SIZE, fit_item_weights
from recommender.algorithms.hybrid.posterior import RANK
from recommender.algorithms.hybrid.reranker import LAYER_NAMES, train_ensemble
from recommender.algorithms.protocol import ReportStep
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.serialization import add_prefix
from recsite.arrays.types import Arrays, Floats

FOLD_COUNT, FOLD_ITERATIONS = 5, 3
PRELIMINARY_ITERATIONS, PRELIMINARY_HEAD_SIZE = 1, 1000
WARM_ITERATIONS = 1
# Beyond this many ratings, a fold is fitted on a sample of the raters, and the factorization converges sooner.
LARGE_RATING_COUNT, LARGE_ITERATIONS = 8_000_000, 6
COLD_START_FILM_FRACTION = 0.04  # a fold drops these films' ratings, to simulate new releases
MIN_TRAINING_RATERS, TARGET_TRAINING_RATERS = 200, 1000
MIN_EXAMPLES, MAX_EXAMPLES = 1000, 7000
MAX_EXAMPLES_PER_RATER, EXAMPLES_PER_BLOCK = 16, 250
# With fewer films an example is mostly interpreter time, and threads that contend for the GIL are slower than one.
MIN_PARALLEL_FILM_COUNT = 12_000


def train_model(data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep) -> Arrays:
    content = compute_content_embeddings(data)
    if data.is_preliminary:
        arrays = {**_fit_base_models(data.ratings, content, run_blocks, PRELIMINARY_ITERATIONS, PRELIMINARY_HEAD_SIZE)}
    elif data.warm_start:
        layers: Arrays = {name: data.warm_start.arrays[name] for name in LAYER_NAMES}
        base_models = _fit_base_models(data.ratings, content, run_blocks, WARM_ITERATIONS, warm_start=data.warm_start)
        arrays = {**base_models, **layers}
    else:
        examples = list(_generate_fold_examples(data.ratings, content, run_blocks, report_step))
        layers = _fit_reranker(examples, run_blocks)
        report_step("Fitting best to every rating")
        iterations = LARGE_ITERATIONS if data.ratings.stars.nnz > LARGE_RATING_COUNT else ITERATIONS
        arrays = {**_fit_base_models(data.ratings, content, run_blocks, iterations), **layers}
    if data.prior_coverage:
        arrays |= add_prefix("attributes", fit_attribute_model(data)) | {"rating_weights": data.rating_weights}
        arrays["film_mean"] = _shrink_biases_to_acclaim(arrays["film_mean"], data)
    return arrays


def _shrink_biases_to_acclaim(film_mean: Floats, data: TrainingData) -> Floats:
    """Return the films' posterior means, with each bias moved toward what the film's acclaim implies.

    The factorization's own prior understates acclaim: among rated films, the raters' identities already explain it.
    """
    has_acclaim = np.isfinite(data.facts.acclaim)
    weights, implied = (
        data.rating_weights[has_acclaim],
        STARS_PER_ACCLAIM_LEVEL * (data.facts.acclaim[has_acclaim] - MEAN_ACCLAIM),
    )
    biases, shrunk = film_mean[has_acclaim, RANK], film_mean.copy()
    implied += weights @ (biases - implied) / (weights.sum() + 1)
    shrunk[has_acclaim, RANK] = weights * biases + (1 - weights) * implied
    return shrunk


def _fit_base_models(
    ratings: Ratings,
    content: ContentEmbeddings,
    run_blocks: BlockRunner,
    iterations: int,
    max_head_size: int = MAX_HEAD_SIZE,
    warm_start: WarmStart | None = None,
) -> Arrays:
    implicit = compute_implicit_embeddings(ratings, warm_start)
    return {
        **fit_factorization(ratings, implicit, content.dense, run_blocks, iterations, warm_start),
        **fit_item_embeddings(content, implicit, ratings),
        **fit_item_weights(ratings, run_blocks, max_head_size),
    }


def _generate_fold_examples(
    ratings: Ratings, content: ContentEmbeddings, run_blocks: BlockRunner, report_step: ReportStep
) -> Iterator[RankingExample]:
    """Yield examples for each fold of raters, with features from base models that were fitted without that fold."""
    rng, profile_lengths = np.random.default_rng(0), np.diff(ratings.stars.indptr)
    raters = np.arange(len(profile_lengths))
    eligible_raters = rng.permutation(raters[profile_lengths >= MIN_PROFILE_LENGTH])
    if len(eligible_raters) < MIN_TRAINING_RATERS:
        return
    fold_size = min(len(eligible_raters) // FOLD_COUNT, 2 * TARGET_TRAINING_RATERS)
    fold_starts = range(0, min(FOLD_COUNT * fold_size, TARGET_TRAINING_RATERS), fold_size)
    folds = [eligible_raters[start : start + fold_size] for start in fold_starts]
    examples_per_fold = min(MAX_EXAMPLES // len(folds), MAX_EXAMPLES_PER_RATER * fold_size)
    block_size = EXAMPLES_PER_BLOCK if len(ratings.film_counts) >= MIN_PARALLEL_FILM_COUNT else examples_per_fold
    is_sampled = np.random.default_rng(1).random(len(raters)) < LARGE_RATING_COUNT / ratings.stars.nnz
    for fold_index, fold in enumerate(folds):
        report_step(f"Generating reranker examples for best, fold {fold_index + 1} of {len(folds)}")
        is_new = rng.random(len(ratings.film_counts)) < COLD_START_FILM_FRACTION
        training = ratings.select_raters(is_sampled & ~np.isin(raters, fold))
        training = training.filter_ratings(~is_new[training.stars.indices])
        model = _fit_base_models(training, content, run_blocks, FOLD_ITERATIONS)
        profiles = map(ratings.get_profile, np.sort(np.resize(fold, examples_per_fold)))
        seeded_profiles = enumerate(profiles, fold_index * examples_per_fold)
        for examples in run_blocks(generate_examples, batched(seeded_profiles, block_size), model, is_new):
            yield from examples


def _fit_reranker(examples: list[RankingExample], run_blocks: BlockRunner) -> Arrays:
    """Return the layers by name, or no arrays if there are fewer than MIN_EXAMPLES."""
    if len(examples) < MIN_EXAMPLES:
        return {}
    features, gains = zip(*examples, strict=True)
    layers = train_ensemble(np.stack(features, dtype=np.float32), np.stack(gains), run_blocks)
    return dict(zip(LAYER_NAMES, layers, strict=True))
