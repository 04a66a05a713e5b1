"""The public ratings as an indicator matrix, so that every k-NN formula is two sparse products.

The matrix has shape (films x 10, raters): one row for each film and star value, with a 1 where the rater gave that
value. A product with it sums any function of the stars, so squares and counts need no matrices of their own.
"""

from collections.abc import Iterable
from copy import copy
from functools import partial, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from recommender.algorithms.data import Ratings, TrainingData
from recommender.algorithms.protocol import ReportStep
from recsite.arrays.linalg import divide_or_zero
from recsite.arrays.parallel import BlockRunner, map_blocks
from recsite.arrays.serialization import pack_matrix, unpack_matrix
from recsite.arrays.types import Arrays, Floats, Ints, Mask

STAR_VALUES = np.arange(1, 11, dtype=np.float32) / 2
RATINGS_PER_BATCH = 1_000_000
MIN_THREADED_RATINGS = 2_000_000


def fit(data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep) -> Arrays:
    return _build_arrays(data.ratings)


def _build_arrays(ratings: Ratings) -> Arrays:
    stars = ratings.stars
    rater_count, film_count = stars.shape
    indices = stars.indices * len(STAR_VALUES) + (2 * stars.data - 1).astype(np.int8)
    shape = rater_count, film_count * len(STAR_VALUES)
    indicators = csr_array((np.ones_like(stars.data), indices, stars.indptr), shape=shape).T.tocsr()
    return pack_matrix("indicators", indicators) | {
        "rater_ids": ratings.rater_ids,
        "rater_means": divide_or_zero(
            indicators.T @ np.tile(STAR_VALUES, film_count), np.diff(stars.indptr).astype(float)
        ),
        "rater_norms": np.sqrt((indicators.T @ np.tile(STAR_VALUES**2, film_count)).astype(float)),
        "film_counts": ratings.film_counts,
        "film_norms": np.sqrt(np.diff(indicators.indptr).reshape(-1, len(STAR_VALUES)) @ STAR_VALUES**2),
    }


class RatingMatrix:
    """The matrix is a list of column blocks, so that raters can be replaced without copying the fitted block."""

    def __init__(self, arrays: Arrays) -> None:
        self.rater_ids = arrays["rater_ids"]
        self.rater_means = arrays["rater_means"]
        self.rater_norms = arrays["rater_norms"]
        self.film_counts = arrays["film_counts"]
        self.film_norms = arrays["film_norms"]
        self.is_active = np.ones(len(self.rater_ids), bool)  # (raters,) False for a stale column
        self.blocks = [(slice(0, len(self.rater_ids)), unpack_matrix("indicators", arrays))]
        self.is_large = self.blocks[0][1].nnz > MIN_THREADED_RATINGS

    def replace_raters(self, removed_ids: Ints, added: Ratings) -> Self:
        """Return a copy that is equivalent to a fit without the raters `removed_ids` and with those of `added`."""
        result, appended = copy(self), RatingMatrix(_build_arrays(added))
        result.is_active = np.concatenate([self.build_rater_mask(removed_ids), appended.is_active])
        result.rater_ids = np.concatenate([self.rater_ids, appended.rater_ids])
        result.rater_means = np.concatenate([self.rater_means, appended.rater_means])
        result.rater_norms = np.concatenate([self.rater_norms, appended.rater_norms])
        result.blocks = [*self.blocks, (slice(len(self.rater_ids), None), appended.blocks[0][1])]
        histograms = result.sum_by_film([result.is_active])[0]
        result.film_counts, result.film_norms = histograms.sum(axis=1).astype(int), np.sqrt(histograms @ STAR_VALUES**2)
        return result

    def build_rater_mask(self, excluded_ids: Ints) -> Mask:
        """Return the active raters that are not in `excluded_ids`, shape (raters,)."""
        return self.is_active & ~np.isin(self.rater_ids, excluded_ids)

    def compute_film_norms(self, excluded_ids: Ints) -> Floats:
        """Return the L2 norm of each film's ratings without the raters `excluded_ids`, shape (films,)."""
        if np.array_equal(rater_mask := self.build_rater_mask(excluded_ids), self.is_active):
            return self.film_norms
        norms: Floats = np.sqrt(self.sum_by_film([rater_mask])[0] @ STAR_VALUES**2)
        return norms

    def get_film_ratings(self, film: int) -> tuple[Ints, Floats]:
        """Return the column indices of the film's raters, inactive ones included, and their stars."""
        raters, stars = [], []
        for columns, block in self.blocks:
            bounds = block.indptr[film * len(STAR_VALUES) : (film + 1) * len(STAR_VALUES) + 1]
            raters.append(columns.start + block.indices[bounds[0] : bounds[-1]])
            stars.append(np.repeat(STAR_VALUES, np.diff(bounds)))
        return np.concatenate(raters), np.concatenate(stars)

    def sum_by_rater(self, films: Ints, terms: Floats) -> Floats:
        """Sum `terms[film, star value]` over each rater's ratings of `films`: (len(films), 10, k) to (raters, k).

        float32 is exact here for sums of products of half stars.
        """
        sums = np.zeros((len(self.rater_ids), terms.shape[2]), np.float32)
        batches = self._split_into_batches(films)

        def sum_batch(block: csr_array, indices: Ints) -> Floats:
            batch_terms = terms[indices].reshape(-1, terms.shape[2]).astype(np.float32)
            batch_sums: Floats = _select_film_rows(block, films[indices]).T @ batch_terms
            return batch_sums

        for columns, block in self.blocks:
            for batch_sums in map_blocks(partial(sum_batch, block), batches, in_threads=len(batches) > 1):
                sums[columns] += batch_sums
        return sums

    def sum_by_film(self, weights: Iterable[ArrayLike], films: Ints | None = None) -> Floats:
        """Sum each of k (raters,) `weights` over the raters of each film and star value, shape (k, films, 10).

        SciPy multiplies by one vector at a time three times as fast as by a matrix of a few columns.
        """
        vectors = [np.ascontiguousarray(weight, np.float32) for weight in weights]
        block_sums = []
        for columns, block in self.blocks:
            block_vectors = [vector[columns] for vector in vectors]
            if films is None:
                block_sums.append(np.array(list(map_blocks(block.dot, block_vectors, in_threads=self.is_large))))
            else:
                batches = (_select_film_rows(block, films[indices]) for indices in self._split_into_batches(films))
                block_sums.append(np.hstack([list(map(rows.dot, block_vectors)) for rows in batches]))
        sums: Floats = reduce(np.add, block_sums)
        return sums.reshape(len(vectors), -1, len(STAR_VALUES))

    def _split_into_batches(self, films: Ints) -> list[Ints]:
        """Return indices into `films`, in batches of about RATINGS_PER_BATCH ratings, since rows are copied."""
        batch_numbers = np.cumsum(self.film_counts[films]) // RATINGS_PER_BATCH
        return np.split(np.arange(len(films)), np.flatnonzero(np.diff(batch_numbers)) + 1)


def _select_film_rows(block: csr_array, films: Ints) -> csr_array:
    return block[(films[:, None] * len(STAR_VALUES) + np.arange(len(STAR_VALUES))).ravel()]
