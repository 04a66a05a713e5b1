"""A member's ratings sorted newest first, with the six weightings that pool them into features."""

from functools import cached_property

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS, UNDATED, RatingProfile
from recsite.arrays.types import Floats, Ints, Mask

WEIGHTING_COUNT = 6
UNIFORM, LIKES, CENTERED, FAST_DECAY, MEDIUM_DECAY, SLOW_DECAY = range(WEIGHTING_COUNT)
DECAY_SCALES = np.array([[1.5], [5], [25]], np.float32)  # fast, medium and slow, in ratings
MAX_HISTORY_LENGTH, MAX_DECAY_LENGTH = 1000, 100
MAX_TIED_RATINGS = 20  # more ratings than this with one timestamp indicate a bulk import
DAMPING, NEUTRAL_STARS = 3, 3.0


class WeightedHistory:
    def __init__(self, profile: RatingProfile) -> None:
        # A hash of the film breaks ties, so that the order depends on neither the catalog's nor the request's.
        film_hashes = profile.films.astype(np.uint32) * np.uint32(2654435769)
        self.order = order = np.lexsort((film_hashes, -profile.timestamps))[:MAX_HISTORY_LENGTH]
        self.films, self.stars = profile.films[order], profile.stars[order].astype(np.float32)
        sort_keys = -profile.timestamps[order]
        # For each rating: how many are strictly newer, and how many have its timestamp, itself included.
        self.ranks = np.searchsorted(sort_keys, sort_keys).astype(np.float32)
        self.tie_counts = np.searchsorted(sort_keys, sort_keys, "right").astype(np.float32) - self.ranks
        self.is_ordered = (
            (sort_keys != UNDATED)
            & (self.tie_counts <= MAX_TIED_RATINGS)
            & (self.ranks + self.tie_counts <= MAX_DECAY_LENGTH)
        )

    @property
    def has_informative_order(self) -> bool:
        return bool((self.is_ordered & (self.tie_counts < len(self.films))).any())

    @cached_property
    def weights(self) -> Floats:
        return self._compute_weights(np.ones(len(self.films), bool), self.ranks, self.tie_counts)

    def compute_leave_one_out_weights(self, removed_indices: Ints) -> Floats:
        """Return the weights without each given rating, shape (len(removed_indices), WEIGHTING_COUNT, ratings)."""
        removed_ranks = self.ranks[removed_indices, None]
        is_kept = np.arange(len(self.films)) != removed_indices[:, None]
        ranks = self.ranks - (removed_ranks < self.ranks)
        return self._compute_weights(is_kept, ranks, self.tie_counts - (is_kept & (removed_ranks == self.ranks)))

    def _compute_weights(self, is_kept: Mask, ranks: Floats, tie_counts: Floats) -> Floats:
        """Return shape (..., WEIGHTING_COUNT, ratings): three damped means, then three exponential decays.

        The means are over all ratings, over the likes, and weighted by mean-centered stars. A decay falls by 1/e over
        its scale, and tied ratings split their weight equally. A rating has no decay weight if its timestamp is
        uninformative: missing, that of a bulk import, or shared by the entire history.
        """
        weights = np.zeros((*is_kept.shape[:-1], WEIGHTING_COUNT, len(self.films)), np.float32)
        is_liked = is_kept & (self.stars >= MIN_LIKED_STARS)
        count, like_count = (mask.sum(axis=-1, keepdims=True).astype(np.float32) for mask in (is_kept, is_liked))
        mean = ((is_kept @ self.stars)[..., None] + DAMPING * NEUTRAL_STARS) / (count + DAMPING)
        weights[..., UNIFORM, :] = uniform = is_kept / (count + DAMPING)
        weights[..., LIKES, :] = is_liked / (like_count + DAMPING)
        weights[..., CENTERED, :] = uniform * (self.stars - mean)
        tie_weights = (is_kept & self.is_ordered & (tie_counts < count)) / tie_counts
        tie_weights, ranks, tie_counts = (
            values[..., None, :MAX_DECAY_LENGTH] for values in (tie_weights, ranks, tie_counts)
        )
        # The floor on the exponent avoids denormal numbers, which are very slow to multiply.
        decay = np.exp(np.maximum(ranks / -DECAY_SCALES, -20))
        tie_mass = 1 - np.exp(np.maximum(tie_counts / -DECAY_SCALES, -20))
        weights[..., FAST_DECAY:, :MAX_DECAY_LENGTH] = decay * tie_mass * tie_weights
        return weights
