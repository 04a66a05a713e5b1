"""Retrieval scores and reranker features for one member.

An affinity relates a rated film to a candidate in one channel: an entry of an `item_weights` matrix, or a dot product
over one block of the `item_embeddings`. A pooled feature sums a channel's affinities under one history weighting.
Pooling is linear, so the leave-one-out features that attribution needs are cheap to compute.
"""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.history_weights import (
    CENTERED,
    DAMPING,
    FAST_DECAY,
    MEDIUM_DECAY,
    UNIFORM,
    WEIGHTING_COUNT,
    WeightedHistory,
)
from recommender.algorithms.hybrid.rating_predictor import RatingPredictor
from recsite.arrays.linalg import compute_arcsinh
from recsite.arrays.types import Arrays, Floats, Ints

# (channels, weightings): the linear model of candidate generation, and the fallback for an untrained reranker.
FIXED_WEIGHTS = np.array(
    [  # uniform, likes, centered, fast decay, medium decay, slow decay
        [0.5, 0.4, 0.2, 0.0, 0.1, 0.0],  # EASE weights
        [0.6, 0.2, 0.0, 0.0, 0.0, 0.0],  # like probabilities
        [0.0, 0.0, 0.0, 0.2, 0.5, 0.2],  # transition probabilities
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],  # transition probabilities, transposed
        [0.7, 1.8, 0.5, 0.0, 0.3, 0.0],  # implicit embedding
        [0.7, 1.5, 1.0, 0.0, 0.0, 0.0],  # text embedding
        [0.2, 0.7, 0.7, 0.0, 0.0, 0.0],  # genres
        [0.3, 0.3, 0.0, 0.0, 0.0, 0.0],  # release year
    ],
    np.float32,
)
POPULARITY_WEIGHT, STARS_WEIGHT = 0.3, 0.7
TRANSITION_CHANNEL, REVERSE_TRANSITION_CHANNEL, FIRST_EMBEDDING_CHANNEL = 2, 3, 4
STARS_COLUMN, STD_COLUMN, POPULARITY_COLUMN = 0, 1, 2
POOLED_FEATURE_COUNT = FIXED_WEIGHTS.size  # the last columns
MAX_RETRIEVAL_ROWS = 24
ROWS_PER_CHUNK = 48  # fits in the CPU cache

# A mean of n affinities of either sign scales as 1 / sqrt(n). These exponents of n compensate.
_COUNT_EXPONENTS = np.zeros_like(FIXED_WEIGHTS)
_COUNT_EXPONENTS[:, CENTERED] = _COUNT_EXPONENTS[0, :FAST_DECAY] = 0.5


class MemberFeatures(NamedTuple):
    """The features that do not depend on the candidate: one row for all candidates, or one row for each."""

    rating_count: int
    intercept: Floats | float
    history_means: Floats  # (..., weightings, rating features)


class FeatureExtractor:
    def __init__(self, model: Arrays, profile: RatingProfile, predictor: RatingPredictor) -> None:
        self.model, self.predictor, self.history = model, predictor, WeightedHistory(profile)
        rated_films = self.history.films
        self.head_indices = model["head_indices"][rated_films]
        self.embeddings = model["item_embeddings"].take(rated_films, axis=0)
        self._pooled_embeddings = self.history.weights @ self.embeddings
        indices = np.arange(len(rated_films))
        transitions = self._score_transitions(indices + 1, indices)
        item_features = model["item_features"].take(rated_films, axis=0)
        self.rating_features = np.column_stack(
            [transitions, self.history.stars, np.ones_like(transitions), item_features]
        )

    def compute_retrieval_scores(self) -> Floats:
        """Return every film's score under FIXED_WEIGHTS, for candidate generation: shape (films,)."""
        model, matrix_weights = self.model, FIXED_WEIGHTS[:REVERSE_TRANSITION_CHANNEL] @ self.history.weights
        block_queries = FIXED_WEIGHTS[FIRST_EMBEDDING_CHANNEL:] @ self._pooled_embeddings
        query = (block_queries * model["embedding_block_masks"]).sum(axis=0)
        scores: Floats = model["item_embeddings"] @ query + STARS_WEIGHT * self.predictor.predict_mean(slice(None))
        scores += POPULARITY_WEIGHT * model["log_popularity"]
        # Reading full rows dominates the cost of a ranking, so two of the matrices use only the newest ratings.
        newest = self.head_indices[:MAX_RETRIEVAL_ROWS]
        rows = self.head_indices, newest, newest
        scores[model["head_films"]] += sum(map(_pool_rows, model["item_weights"], rows, matrix_weights, strict=True))
        return scores

    def compute_head_affinities(self, films: Ints) -> Floats:
        """Return the channels of the `item_weights`: shape (FIRST_EMBEDDING_CHANNEL, rated films, len(films))."""
        model, matrices, scales = self.model, self.model["item_weights"], self.model["item_weight_scales"]
        affinities = np.empty((FIRST_EMBEDDING_CHANNEL, len(self.head_indices), len(films)), np.float32)
        candidate_indices, width = model["head_indices"][films], matrices.shape[1]
        offsets = self.head_indices[:, None] * width + candidate_indices
        for matrix, channel in zip(matrices, affinities, strict=False):
            matrix.take(offsets, out=channel, mode="clip")  # any other mode copies the output
        reverse_offsets = candidate_indices[:, None] * width + self.head_indices
        affinities[REVERSE_TRANSITION_CHANNEL] = matrices[TRANSITION_CHANNEL].take(reverse_offsets).T
        affinities *= scales[[0, 1, TRANSITION_CHANNEL, TRANSITION_CHANNEL], None, None]
        return affinities

    def compute_affinities(self, films: Ints) -> Floats:
        """Return shape (channels, rated films, len(films))."""
        return np.concatenate([self.compute_head_affinities(films), self._multiply_blocks(self.embeddings, films)])

    def extract_features(self, films: Ints, head_affinities: Floats) -> Floats:
        """Return shape (len(films), features). Pooling is linear, so the embeddings are pooled before the product."""
        weights = self.history.weights
        member = MemberFeatures(len(self.head_indices), self.predictor.intercept, weights @ self.rating_features)
        stars, std = self.predictor.predict_mean_and_std(films)
        pooled = np.concatenate([weights @ head_affinities, self._multiply_blocks(self._pooled_embeddings, films)])
        return self._assemble_features(films, stars, std, member, pooled.transpose(2, 0, 1))

    def extract_leave_one_out_features(self, films: Ints, affinities: Floats, removed_indices: Ints) -> Floats:
        """Return the features without each of the (films, k) history `removed_indices`: shape (films x k, features)."""
        history, k = self.history, removed_indices.shape[1]
        unique, inverse = np.unique(removed_indices.ravel(), return_inverse=True)
        weights = history.compute_leave_one_out_weights(unique)
        pooled = weights[inverse].reshape(len(films), k * WEIGHTING_COUNT, -1) @ np.ascontiguousarray(affinities.T)
        means = weights @ self.rating_features
        # The ratings before and after the removed one become adjacent.
        transition_change = self._score_transitions(unique + 1, unique - 1) - self.rating_features[unique - 1, 0]
        means[..., 0] += weights[np.arange(len(unique)), :, unique - 1] * transition_change[:, None]
        shifts = self.predictor.estimate_leave_one_out_shifts(history.films[unique], history.stars[unique])[inverse]
        member = MemberFeatures(len(self.head_indices) - 1, self.predictor.intercept + shifts[:, -1], means[inverse])
        stars, std = (np.repeat(column, k) for column in self.predictor.predict_mean_and_std(films))
        films = np.repeat(films, k)
        stars += np.vecdot(self.model["film_mean"][films, :-1], shifts[:, :-1]) + shifts[:, -1]
        return self._assemble_features(films, stars, std, member, pooled.reshape(len(films), WEIGHTING_COUNT, -1).mT)

    def _multiply_blocks(self, vectors: Floats, films: Ints) -> Floats:
        """Return the dot products of `vectors` and the films' embeddings in each block: (blocks, vectors, films)."""
        embeddings, block_ends = self.model["item_embeddings"].take(films, axis=0), self.model["embedding_block_ends"]
        blocks = starmap(slice, pairwise([0, *block_ends.tolist()]))
        return np.array([vectors[:, block] @ embeddings[:, block].T for block in blocks])

    def _score_transitions(self, earlier_indices: Ints, later_indices: Ints) -> Floats:
        """Return log1p of the scaled transition probability between pairs of history indices.

        It distinguishes a viewing order from the arbitrary order of onboarding.
        """
        model = self.model
        head_indices = np.append(self.head_indices, len(model["head_films"]))  # out-of-range indices map to zero
        transitions = model["item_weights"][
            TRANSITION_CHANNEL, head_indices[earlier_indices], head_indices[later_indices]
        ]
        scores: Floats = np.log1p(transitions * model["item_weight_scales"][TRANSITION_CHANNEL])
        return scores

    def _assemble_features(
        self, films: Ints, stars: Floats, std: Floats, member: MemberFeatures, pooled: Floats
    ) -> Floats:
        """The columns are: stars, std, item features, intercept, log rating count, history means, pooled features."""
        item_features = self.model["item_features"].take(films, axis=0)
        means = member.history_means[..., [UNIFORM, MEDIUM_DECAY], :].reshape(-1, 2 * self.rating_features.shape[1])
        member_start = POPULARITY_COLUMN + item_features.shape[1]
        features = np.empty((len(films), member_start + 2 + means.shape[1] + POOLED_FEATURE_COUNT), np.float32)
        features[:, STARS_COLUMN], features[:, STD_COLUMN] = stars, std
        features[:, POPULARITY_COLUMN:member_start] = item_features
        features[:, member_start], features[:, member_start + 1] = member.intercept, np.log1p(member.rating_count)
        features[:, member_start + 2 : -POOLED_FEATURE_COUNT] = means
        rescaled = pooled * ((member.rating_count + DAMPING) / 20) ** _COUNT_EXPONENTS
        features[:, -POOLED_FEATURE_COUNT:] = compute_arcsinh(rescaled.reshape(len(films), POOLED_FEATURE_COUNT))
        return features


def _pool_rows(matrix: Floats, rows: Ints, weights: Floats) -> Floats:
    """Return arcsinh(t / rms(t)) x sum(|weights|), with t the weighted sum of `rows`, without the padding column."""
    total = np.zeros(len(matrix), np.float32)
    for start in range(0, len(rows), ROWS_PER_CHUNK):
        chunk = rows[start : start + ROWS_PER_CHUNK]
        total += weights[start : start + len(chunk)] @ matrix.take(chunk, axis=0)
    rms = np.sqrt(total @ total / len(total))
    pooled: Floats = compute_arcsinh(total[:-1] / (rms + 1e-12)) * np.abs(weights).sum()
    return pooled
