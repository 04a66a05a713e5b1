"""Fit the model of `posterior` by alternating updates of the raters and the films.

Each side's prior is learned by empirical Bayes: its mean is a ridge regression on the row's side features, and its
covariance is that of the residuals. A film without ratings therefore still has factors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.algorithms.data import Ratings, WarmStart
from recommender.algorithms.hybrid.embeddings import ImplicitEmbeddings, compute_truncated_svd
from recommender.algorithms.hybrid.posterior import (
    RANK,
    WIDTH,
    Posterior,
    build_regressors,
    compute_moments,
    estimate_precision_weights,
    solve_posterior,
)
from recommender.algorithms.hybrid.rating_predictor import RATER_PRIOR_COUNT, build_side_features, get_film_posterior
from recommender.algorithms.popularity import PRIOR_MEAN
from recsite.arrays.linalg import replace_values, scale_rows
from recsite.arrays.parallel import BlockRunner, map_blocks
from recsite.arrays.types import Arrays, Floats, Ints, Mask

ITERATIONS = 10
FILM_PRIOR_COUNT = 60
RATER_RIDGE, FILM_RIDGE = 100, 50
INITIAL_VARIANCE = 0.1
PRIOR_NOISE_VARIANCE = 0.7
PRIOR_ROW_COUNT = 5  # pseudo-observations, which regularize the global estimates on a small data set
FACTORS_PER_GROUP = 8
RATINGS_PER_BLOCK = 2**15


class RowBlock(NamedTuple):
    """Rows with similar rating counts, padded to one length."""

    rows: Ints
    columns: Ints  # (rows, length) indices into the other side, -1 as padding
    centered_stars: Floats  # (rows, length) stars minus the global mean


class FactorSide:
    """The posterior and the learned prior of all raters, or of all films."""

    def __init__(self, centered_stars: csr_array, side_features: Floats, ridge: float, prior_count: float) -> None:
        self.rating_counts = np.diff(centered_stars.indptr)
        self.blocks = list(_iter_row_blocks(centered_stars))
        self.side_features, self.ridge, self.prior_count = side_features, ridge, prior_count
        self.coefficients: Floats = np.zeros((side_features.shape[1], WIDTH), np.float32)
        self.covariance: Floats = INITIAL_VARIANCE * np.eye(WIDTH, dtype=np.float32)
        zeros = np.zeros((len(side_features), WIDTH), np.float32)
        self.posterior = Posterior(zeros, zeros, np.ones(len(side_features), np.float32))

    def update_posterior(self, other_side: Posterior, noise_variance: float, run_blocks: BlockRunner) -> float:
        """Solve every row, refit the prior to the result, and return the new noise variance."""
        prior_mean = self.side_features @ self.coefficients
        mean, variance = prior_mean.copy(), np.tile(self.covariance.diagonal(), (len(prior_mean), 1))
        squared_errors, weights = np.zeros(len(mean), np.float32), self.posterior.precision_weight
        regressors = np.pad(build_regressors(other_side), ((0, 1), (0, 0)))  # padding indexes the zero row, -1
        tasks = ((block, prior_mean[block.rows], weights[block.rows] / noise_variance) for block in self.blocks)
        solutions = run_blocks(_solve_block, tasks, regressors, np.linalg.inv(self.covariance))
        for block, solution in zip(self.blocks, solutions, strict=True):
            mean[block.rows], variance[block.rows], squared_errors[block.rows] = solution
        total_error = squared_errors @ weights + PRIOR_ROW_COUNT * PRIOR_NOISE_VARIANCE
        noise_variance = float(total_error / (self.rating_counts.sum() + PRIOR_ROW_COUNT))
        mean += self._update_prior(mean, variance, prior_mean)
        weights = estimate_precision_weights(self.rating_counts, squared_errors, noise_variance, self.prior_count)
        self.posterior = Posterior(mean, variance, weights)
        return noise_variance

    def restore_posterior(self, posterior: Posterior, is_known: Mask) -> None:
        """Continue from `posterior`, which is valid where `is_known`, with the prior that `_update_prior` converges to.

        The prior is derived instead of stored, because the content features are not in the same basis as before.
        """
        is_rated = is_known & (self.rating_counts > 0)
        features = self.side_features[is_rated]
        penalty = self.ridge * np.eye(features.shape[1], dtype=np.float32)
        self.coefficients = np.linalg.solve(features.T @ features + penalty, features.T @ posterior.mean[is_rated])
        prior_mean = self.side_features @ self.coefficients
        self.covariance = _estimate_covariance((posterior.mean - prior_mean)[is_rated], posterior.variance[is_rated])
        self.posterior = Posterior(
            np.where(is_known[:, None], posterior.mean, prior_mean),
            np.where(is_known[:, None], posterior.variance, self.covariance.diagonal()),
            np.where(is_known, posterior.precision_weight, 1),
        )

    def _update_prior(self, mean: Floats, variance: Floats, prior_mean: Floats) -> Floats:
        """Refit the prior, and return the resulting change in each posterior mean, shape (rows, WIDTH).

        With few ratings a posterior mean is close to the prior mean, so a regression on the means converges slowly.
        This is a Newton step on the marginal likelihood instead, which weights each row by 1 - shrinkage.
        """
        is_rated = self.rating_counts > 0
        shrinkage = np.minimum(variance / self.covariance.diagonal(), 1)
        features, data_weights = self.side_features[is_rated], 1 - shrinkage[is_rated]
        gradient = features.T @ (mean - prior_mean)[is_rated] - self.ridge * self.coefficients
        penalty = self.ridge * np.eye(features.shape[1], dtype=np.float32)

        def solve_group(start: int) -> Floats:
            # A group of factors shares one Hessian. Using the largest weight keeps the step from overshooting.
            columns = slice(start, start + FACTORS_PER_GROUP)
            weighted = features * np.sqrt(data_weights[:, columns].max(axis=1, keepdims=True))
            return np.linalg.solve(weighted.T @ weighted + penalty, gradient[:, columns])

        step = np.hstack(list(map_blocks(solve_group, range(0, WIDTH, FACTORS_PER_GROUP), in_threads=True)))
        self.coefficients += step
        prior_shift = self.side_features @ step
        residuals = (mean - prior_mean - prior_shift * (1 - shrinkage))[is_rated]
        self.covariance = _estimate_covariance(residuals, variance[is_rated])
        posterior_shift: Floats = prior_shift * shrinkage
        return posterior_shift


def fit_factorization(
    ratings: Ratings,
    implicit: ImplicitEmbeddings,
    content_features: Floats,
    run_blocks: BlockRunner,
    iterations: int = ITERATIONS,
    warm_start: WarmStart | None = None,
) -> Arrays:
    """Return the films' posterior and the raters' prior. `content_features` has shape (films, features)."""
    stars = ratings.stars
    global_mean = float((stars.data.sum(dtype=float) + PRIOR_ROW_COUNT * PRIOR_MEAN) / (stars.nnz + PRIOR_ROW_COUNT))
    centered_stars = replace_values(stars, stars.data - global_mean)
    rater_features = build_side_features(implicit.raters, np.diff(stars.indptr))
    film_features = np.hstack([build_side_features(implicit.films, ratings.film_counts), 3 * content_features])
    raters = FactorSide(centered_stars, rater_features, RATER_RIDGE, RATER_PRIOR_COUNT)
    films = FactorSide(centered_stars.T.tocsr(), film_features, FILM_RIDGE, FILM_PRIOR_COUNT)
    if warm_start:
        films.restore_posterior(get_film_posterior(warm_start.arrays, warm_start.rows), warm_start.is_known)
        raters.coefficients = warm_start.arrays["rater_prior_coefficients"].copy()
        raters.covariance = np.linalg.inv(warm_start.arrays["rater_prior_precision"])
        noise_variance = float(warm_start.arrays["global_mean_and_noise_variance"][1])
    else:
        noise_variance = PRIOR_NOISE_VARIANCE
        initial_mean = _initialize_film_means(centered_stars, raters.rating_counts, films.rating_counts)
        films.posterior = films.posterior._replace(mean=initial_mean)
    noise_variance = raters.update_posterior(films.posterior, noise_variance, run_blocks)
    for _ in range(iterations):
        noise_variance = films.update_posterior(raters.posterior, noise_variance, run_blocks)
        noise_variance = raters.update_posterior(films.posterior, noise_variance, run_blocks)
    return {
        "film_mean": films.posterior.mean,
        "film_variance": films.posterior.variance,
        "film_precision_weight": films.posterior.precision_weight,
        "implicit_projection": implicit.projection,
        "rater_prior_coefficients": raters.coefficients,
        "rater_prior_precision": np.linalg.inv(raters.covariance),
        "global_mean_and_noise_variance": np.array([global_mean, noise_variance]),
    }


def _estimate_covariance(residuals: Floats, variances: Floats) -> Floats:
    """Both arguments have shape (rows, WIDTH)."""
    scatter = residuals.T @ residuals + np.diag(variances.sum(axis=0) + PRIOR_ROW_COUNT * INITIAL_VARIANCE)
    covariance: Floats = scatter / (len(residuals) + PRIOR_ROW_COUNT)
    return covariance


def _solve_block(
    task: tuple[RowBlock, Floats, Floats], regressors: Floats, prior_precision: Floats
) -> tuple[Floats, Floats, Floats]:
    block, prior_mean, noise_precision = task
    moments = compute_moments(regressors.take(block.columns, axis=0), block.centered_stars)
    return solve_posterior(moments, prior_mean, prior_precision, noise_precision)


def _iter_row_blocks(matrix: csr_array) -> Iterator[RowBlock]:
    """Yield the nonempty rows, longest first, in blocks that need little padding and fit in the CPU cache."""
    counts = np.diff(matrix.indptr)
    remaining = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    while len(remaining):
        length = counts[remaining[0]]
        rows = remaining[: max(1, RATINGS_PER_BLOCK // max(length, WIDTH))]
        rows = rows[counts[rows] >= 0.7 * length - 4]
        remaining = remaining[len(rows) :]
        is_present = np.arange(length) < counts[rows, None]
        offsets = (matrix.indptr[rows, None] + np.arange(length)) * is_present
        yield RowBlock(rows, np.where(is_present, matrix.indices[offsets], -1), matrix.data[offsets])


def _initialize_film_means(centered_stars: csr_array, rater_counts: Ints, film_counts: Ints) -> Floats:
    """Return shape (films, WIDTH): damped means as the biases, and a truncated SVD of the residuals as the factors."""
    biases = centered_stars.sum(axis=0) / (film_counts + 10).astype(np.float32)
    residuals = replace_values(centered_stars, centered_stars.data - biases[centered_stars.indices])
    residuals.data -= np.repeat(residuals.sum(axis=1) / (rater_counts + 10).astype(np.float32), rater_counts)
    damping = (film_counts + 20).astype(np.float32) ** -0.5
    residuals.data *= damping[residuals.indices]
    factors = compute_truncated_svd(scale_rows(residuals, (rater_counts + 20) ** -0.5), RANK)[0] * damping[:, None]
    rms = np.sqrt(film_counts @ factors**2 / max(centered_stars.nnz, 1))
    return np.column_stack([0.3 * factors / (rms + 1e-9), biases]).astype(np.float32)
