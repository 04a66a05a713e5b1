"""Scalar features of each film. The reranker receives them for the candidate, and pooled over the member's history."""

from itertools import pairwise

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS, Ratings
from recommender.algorithms.popularity import DAMPING
from recsite.arrays.linalg import replace_values
from recsite.arrays.types import Floats


def compute_item_features(ratings: Ratings, log_popularity: Floats, years: Floats) -> Floats:
    """Return shape (films, 7), with `log_popularity` first. Each column is comparable across data set sizes."""
    rater_counts = np.diff(ratings.stars.indptr)
    profile_lengths = np.repeat(rater_counts.astype(np.float32), rater_counts)
    earlier_counts = np.zeros_like(profile_lengths)
    for start, stop in pairwise(ratings.stars.indptr.tolist()):
        timestamps = ratings.timestamps[start:stop]
        earlier_counts[start:stop] = np.searchsorted(np.sort(timestamps), timestamps)
    columns = [
        log_popularity,
        np.log1p(years.max(initial=0) - years),
        ratings.film_counts / (ratings.film_counts + DAMPING),
        _compute_centered_means(ratings, (ratings.stars.data >= MIN_LIKED_STARS).astype(np.float32)),
        _compute_centered_means(ratings, np.log(profile_lengths)),  # the activity of the film's raters
        _compute_centered_means(ratings, np.log1p(earlier_counts)),  # the film's position in their histories
        _compute_centered_means(ratings, earlier_counts / profile_lengths),
    ]
    return np.column_stack(columns).astype(np.float32)


def _compute_centered_means(ratings: Ratings, values: Floats) -> Floats:
    """Center the per-rating `values` in place on their global mean, and return each film's damped mean of them."""
    values -= values.sum() / max(len(values), 1)
    means: Floats = replace_values(ratings.stars, values).sum(axis=0) / (ratings.film_counts + DAMPING)
    return means
