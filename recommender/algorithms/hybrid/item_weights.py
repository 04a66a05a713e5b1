"""Three item-item matrices over the head of the popularity distribution. Rows are rated films; columns, candidates.

ease_weights              EASE (Steck, 2019): -P / diag(P), with P = (G + ridge)^-1. G counts the raters of both films,
                          plus the pair's co-occurrences within WINDOW_SIZE ratings.
like_probabilities        The fraction of the row's raters who like the column.
transition_probabilities  The column's fraction of the ratings that closely follow one of the row.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse import csc_array, csr_array

from recommender.algorithms.data import MIN_LIKED_STARS, UNDATED, Ratings
from recommender.algorithms.hybrid.history_weights import MAX_TIED_RATINGS
from recsite.arrays.linalg import divide_or_zero, replace_values, scale_rows
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Arrays, Floats, Ints

MIN_HEAD_SIZE, MAX_HEAD_SIZE = 3000, 6000
MIN_HEAD_RATERS = 3
FILMS_PER_BLOCK, FILMS_PER_BAND = 64, 256
RIDGE, RIDGE_PER_RATER = 100.0, 0.7
WINDOW_SIZE = 24
LIKE_DAMPING, TRANSITION_DAMPING = 10, 30
SCALE_SHRINKAGE = 20  # the rater count at which the matrices' scales are halved


def fit_item_weights(ratings: Ratings, run_blocks: BlockRunner, max_head_size: int = MAX_HEAD_SIZE) -> Arrays:
    """Return the matrices, stacked as (3, head size + 1, head size + 1), and each film's index into them.

    Films outside the head index the last row and column, which are zero.
    """
    head_films = _select_head_films(ratings)[:max_head_size]
    head_size = len(head_films)
    head_indices = np.full(len(ratings.film_counts), head_size)
    head_indices[head_films] = np.arange(head_size)
    stars = ratings.stars[:, head_films]
    rated = replace_values(stars, np.ones_like(stars.data))
    # Co-occurrence in a long profile is weak evidence of similarity.
    rater_weights = (100 / (np.diff(stars.indptr) + 10)).astype(np.float32)
    weighted_likes = scale_rows(stars >= MIN_LIKED_STARS, rater_weights)
    sequence = _build_rating_sequence(ratings, head_indices, head_size)
    matrices = np.zeros((3, head_size + 1, head_size + 1), np.float32)
    gram, like_probabilities, transitions = matrices[:, :-1, :-1]
    _fill_columns(transitions, _count_transitions, run_blocks, sequence, head_size)
    _fill_lower_triangle(gram, rated, scale_rows(rated, np.sqrt(rater_weights)), run_blocks)
    np.copyto(gram, gram.T, where=~np.tri(head_size, dtype=bool))
    _fill_lower_triangle(like_probabilities, rated, weighted_likes, run_blocks)
    _fill_lower_triangle(like_probabilities.T, weighted_likes, rated, run_blocks)
    gram += transitions
    gram += transitions.T
    _solve_ease_in_place(gram, gram.diagonal() + np.bincount(sequence)[:-1])
    like_probabilities /= (rater_weights @ rated)[:, None] + LIKE_DAMPING
    transitions /= transitions.sum(axis=1, keepdims=True) + TRANSITION_DAMPING
    # The reranker receives each matrix scaled to a root mean square of 1, or less when there are few raters.
    rms = np.sqrt(np.vecdot(matrices, matrices).mean(axis=1) / matrices.shape[1])
    target_rms = len(rater_weights) / (len(rater_weights) + SCALE_SHRINKAGE)
    return {
        "head_films": head_films,
        "head_indices": head_indices,
        "item_weights": matrices,
        "item_weight_scales": divide_or_zero(np.full_like(rms, target_rms), rms),
    }


def _select_head_films(ratings: Ratings) -> Ints:
    """The head size is proportional to sqrt(rating count), so that the matrices are at most linear in the ratings."""
    head_size = int(np.clip(1.5 * ratings.stars.nnz**0.5, MIN_HEAD_SIZE, MAX_HEAD_SIZE))
    films = np.argsort(-ratings.film_counts, kind="stable")[:head_size]
    return films[ratings.film_counts[films] >= MIN_HEAD_RATERS]


def _fill_columns(
    matrix: Floats, compute_columns: Callable[..., Floats], run_blocks: BlockRunner, *shared: Any
) -> None:
    size = matrix.shape[1]
    blocks = [slice(start, min(start + FILMS_PER_BLOCK, size)) for start in range(0, size, FILMS_PER_BLOCK)]
    for block, columns in zip(blocks, run_blocks(compute_columns, blocks, *shared), strict=True):
        matrix[:, block] = columns


def _fill_lower_triangle(matrix: Floats, left: csr_array, right: csr_array, run_blocks: BlockRunner) -> None:
    """Write left' right to the lower triangle of `matrix`, and to the squares of FILMS_PER_BAND on its diagonal.

    Both are (raters, head size), most rated film first. A column of the product costs a pass over the ratings in
    `left`, and the triangle omits the most rated films from most passes, so it costs far less than half the product.
    """
    right_columns = right.tocsc()
    for start in range(0, len(matrix), FILMS_PER_BAND):
        band = slice(start, start + FILMS_PER_BAND)
        _fill_columns(matrix[start:, band], _multiply_columns, run_blocks, left.T, right_columns[:, band])
        left = left[:, FILMS_PER_BAND:]


def _multiply_columns(films: slice, left: csc_array, right: csc_array) -> Floats:
    columns: Floats = left @ right[:, films].toarray(order="C")
    return columns


def _solve_ease_in_place(gram: Floats, diagonal: Floats) -> None:
    """Overwrite `gram` with the EASE weights. `diagonal` replaces its diagonal before regularization."""
    np.fill_diagonal(gram, RIDGE + (1 + RIDGE_PER_RATER) * diagonal)
    inverse = linalg.inv(gram, check_finite=False, assume_a="pos")
    np.divide(inverse, -inverse.diagonal(), out=gram)
    np.fill_diagonal(gram, 0)


def _build_rating_sequence(ratings: Ratings, head_indices: Ints, padding_index: int) -> Ints:
    """Concatenate each rater's head indices in time order, with ties shuffled and WINDOW_SIZE of padding between."""
    rng = np.random.default_rng(0)
    padding = np.full(WINDOW_SIZE, padding_index, np.int16)
    segments = [padding]
    for start, stop in pairwise(ratings.stars.indptr.tolist()):
        order = start + np.argsort(ratings.timestamps[start:stop] + rng.random(stop - start))
        timestamps, indices = ratings.timestamps[order], head_indices[ratings.stars.indices[order]]
        tie_counts = np.searchsorted(timestamps, timestamps, "right") - np.searchsorted(timestamps, timestamps)
        is_usable = (timestamps != UNDATED) & (tie_counts <= MAX_TIED_RATINGS) & (indices != padding_index)
        segments += [indices[is_usable].astype(np.int16), padding]
    return np.concatenate(segments)


def _count_transitions(films: slice, sequence: Ints, head_size: int) -> Floats:
    """Return the weighted counts of transitions to `films`, shape (head_size, films).

    A pair counts (1 - distance / WINDOW_SIZE)^2. That kernel is positive definite, which keeps EASE's G invertible.
    """
    width = films.stop - films.start
    positions = np.flatnonzero((sequence >= films.start) & (sequence < films.stop))
    columns = sequence[positions].astype(np.intp) - films.start
    counts = np.zeros((head_size + 1) * width, np.float32)  # the last row accumulates the padding
    for distance in range(1, WINDOW_SIZE):
        rows = sequence[positions - distance].astype(np.intp)
        np.add.at(counts, rows * width + columns, np.float32(1 - distance / WINDOW_SIZE) ** 2)
    return counts.reshape(-1, width)[:head_size]
