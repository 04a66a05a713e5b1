"""Training examples for the reranker: part of a rater's profile is the input, and the liked rest is relevant."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS, UNDATED, RatingProfile
from recommender.algorithms.holdout import HoldoutSplit
from recommender.algorithms.hybrid.features import FeatureExtractor
from recommender.algorithms.hybrid.history_weights import WeightedHistory
from recommender.algorithms.hybrid.rating_predictor import RatingPredictor
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Floats, Mask

MIN_PROFILE_LENGTH = 15
CANDIDATE_COUNT = 64
TEMPORAL_HOLDOUT_SIZE = 10
LONG_TAIL_PROBABILITY = COLD_START_PROBABILITY = 0.08

type SplitStrategy = Callable[[RatingProfile, np.random.Generator], HoldoutSplit]


class RankingExample(NamedTuple):
    features: Floats  # (CANDIDATE_COUNT, features)
    gains: Floats  # (CANDIDATE_COUNT + 1,); the last is the total of the relevant films that are not candidates


def _split_randomly(profile: RatingProfile, input_size: int, rng: np.random.Generator) -> HoldoutSplit:
    order = rng.permutation(len(profile))
    inputs = replace(profile.select_ratings(order[:input_size]), timestamps=np.full(input_size, UNDATED))
    return HoldoutSplit(inputs, profile.select_ratings(order[input_size:]))


def _split_with_long_input(profile: RatingProfile, rng: np.random.Generator) -> HoldoutSplit:
    return _split_randomly(profile, int(len(profile) * rng.uniform(0.6, 0.9)), rng)


def _split_with_short_input(profile: RatingProfile, rng: np.random.Generator) -> HoldoutSplit:
    return _split_randomly(profile, min(int(rng.lognormal(2.2, 0.7)), len(profile) // 2), rng)


def _split_as_onboarding(profile: RatingProfile, rng: np.random.Generator) -> HoldoutSplit:
    """A short input with timestamps in random order, because a new member rates films in the order presented."""
    inputs, holdout = _split_with_short_input(profile, rng)
    return HoldoutSplit(replace(inputs, timestamps=1 + np.arange(len(inputs))), holdout)


def _split_temporally(profile: RatingProfile, rng: np.random.Generator) -> HoldoutSplit:
    """Hold out the ratings after a cutoff. Uninformative timestamps are shuffled: an order to learn to ignore."""
    if not WeightedHistory(profile).has_informative_order:
        profile = replace(profile, timestamps=1 + rng.permutation(len(profile)))
    order = np.argsort(profile.timestamps + rng.random(len(profile)))
    cutoff = len(profile) - TEMPORAL_HOLDOUT_SIZE if rng.random() < 0.3 else rng.integers(5, len(profile) - 4)
    holdout = profile.select_ratings(order[cutoff : cutoff + TEMPORAL_HOLDOUT_SIZE])
    return HoldoutSplit(profile.select_ratings(order[:cutoff]), holdout)


# Used round-robin, so repetition sets each strategy's frequency.
SPLIT_STRATEGIES: list[SplitStrategy] = [
    _split_temporally,
    _split_with_short_input,
    _split_with_long_input,
    _split_temporally,
    _split_as_onboarding,
    _split_with_long_input,
    _split_temporally,
]


def generate_examples(
    seeded_profiles: Iterable[tuple[int, RatingProfile]], model: Arrays, is_new: Mask
) -> list[RankingExample]:
    """Return at most one example per (seed, profile). `model` must be fitted without them and the `is_new` films."""
    examples = (_generate_example(seed, profile, model, is_new) for seed, profile in seeded_profiles)
    return [example for example in examples if example]


def _sample_allowed_mask(
    profile: RatingProfile, log_popularity: Floats, is_new: Mask, rng: np.random.Generator
) -> Mask:
    """Simulate a member's filters, which usually allow every film but may allow only new or long-tail ones."""
    draw = rng.random()
    if draw < COLD_START_PROBABILITY:
        return is_new.copy()
    if draw < COLD_START_PROBABILITY + LONG_TAIL_PROBABILITY:
        is_long_tail: Mask = log_popularity <= np.quantile(log_popularity[profile.films], rng.uniform(0.05, 0.4))
        return is_long_tail & ~is_new
    return ~is_new


def _generate_example(seed: int, profile: RatingProfile, model: Arrays, is_new: Mask) -> RankingExample | None:
    rng = np.random.default_rng(seed)
    inputs, holdout = SPLIT_STRATEGIES[seed % len(SPLIT_STRATEGIES)](profile, rng)
    allowed = _sample_allowed_mask(profile, model["log_popularity"], is_new, rng)
    allowed[inputs.films] = False
    relevant = holdout.films[(holdout.stars >= MIN_LIKED_STARS) & allowed[holdout.films]]
    if not len(relevant) or not allowed.any():
        return None
    extractor = FeatureExtractor(model, inputs, RatingPredictor(model, inputs))
    candidates = np.resize(
        select_top_k(extractor.compute_retrieval_scores(), CANDIDATE_COUNT, allowed), CANDIDATE_COUNT
    )
    is_relevant = np.zeros_like(allowed)
    is_relevant[relevant] = True
    hits = is_relevant[candidates]
    # As in NDCG@10, a hit has a larger gain when there are few relevant films.
    ideal_dcg = (1 / np.log2(2 + np.arange(min(len(relevant), 10)))).sum()
    gains = np.append(hits, max(len(relevant) - int(hits.sum()), 0)) / ideal_dcg
    # An example with many hits would otherwise dominate the loss.
    gains /= max(gains[:-1].sum(), 1) ** 0.25
    features = extractor.extract_features(candidates, extractor.compute_head_affinities(candidates))
    return RankingExample(features.astype(np.float16), gains.astype(np.float32))
