"""Index lookup in sorted arrays, and top-k selection."""

import numpy as np
from numpy.typing import ArrayLike

from recsite.arrays.types import Floats, Ints, Mask

MISSING = -1
_SAMPLE_STEP = 16


def find_indices(sorted_values: Ints, queries: ArrayLike) -> Ints:
    """Return the index of each of `queries` in the ascending `sorted_values`, or MISSING."""
    queries = np.asarray(queries, np.int64)
    if not len(sorted_values):
        return np.full(len(queries), MISSING)
    insertion_indices = sorted_values.searchsorted(queries)
    indices: Ints = np.where(sorted_values.take(insertion_indices, mode="clip") == queries, insertion_indices, MISSING)
    return indices


def select_top_k(scores: Floats, limit: int, allowed: Mask | None = None) -> Ints:
    """Return the indices of the `limit` highest `scores` where `allowed`, highest first.

    `allowed` defaults to the positive scores. Ties go to the lower index, so a smaller `limit` gives a prefix.
    """
    # A sample's k-th largest score is a lower bound for the whole array's, which excludes most rows in one pass.
    sample = scores[::_SAMPLE_STEP]
    if allowed is None:
        threshold = _get_kth_largest(sample, limit)
        rows = (scores >= threshold if threshold > 0 else scores > 0).nonzero()[0]
    else:
        rows = (allowed & (scores >= _get_kth_largest(sample[allowed[::_SAMPLE_STEP]], limit))).nonzero()[0]
    candidate_scores = scores[rows]
    if len(rows) > 2 * limit:
        is_leading = candidate_scores >= _get_kth_largest(candidate_scores, limit)
        rows, candidate_scores = rows[is_leading], candidate_scores[is_leading]
    return rows[(-candidate_scores).argsort(kind="stable")[:limit]]


def _get_kth_largest(scores: Floats, k: int) -> float:
    """Return -inf for `k` scores or fewer. NumPy sorts a few thousand values as fast as it partitions them."""
    return np.sort(scores).item(-k) if len(scores) > k else -np.inf
