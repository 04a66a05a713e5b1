"""The posterior of one side of the factorization, given the other. Training and fold-in share this update.

    stars - global mean = p . q + b + c + noise,    noise ~ N(0, noise variance / (rater's weight x film's weight))

A rater is (p, b) and a film is (q, c): RANK factors and a bias. Each also has a precision weight. The model is
symmetric, so a "row" is a rater or a film; the formulas below solve for raters. The updates are the variational ones
of Lim and Teh (2007), with diagonal covariances.
"""

from typing import NamedTuple

import numpy as np

from recsite.arrays.types import Floats

RANK = 32
WIDTH = RANK + 1  # the factors, then the bias
_FACTOR_INDICES = np.arange(RANK)


class Posterior(NamedTuple):
    mean: Floats  # (rows, WIDTH)
    variance: Floats  # (rows, WIDTH)
    precision_weight: Floats  # (rows,) the multiplier on the noise precision of a row's ratings


def build_regressors(other_side: Posterior) -> Floats:
    """Return [q, 1, -c] x sqrt(precision weight), then the variances x precision weight: shape (rows, 2 WIDTH + 1)."""
    mean, weight = other_side.mean, other_side.precision_weight[:, None]
    root = np.sqrt(weight)
    return np.concatenate([mean[:, :RANK] * root, root, mean[:, RANK:] * -root, other_side.variance * weight], 1)


def compute_moments(regressors: Floats, centered_stars: Floats) -> Floats:
    """Return E[sum z z'] over each row's ratings, for z = [q, 1, centered stars - c]: (rows, WIDTH + 1, WIDTH + 1).

    `regressors` has shape (rows, ratings, 2 WIDTH + 1), with zeros as padding. It is overwritten.
    """
    regressors[..., WIDTH] += regressors[..., RANK] * centered_stars
    means = regressors[..., : WIDTH + 1]
    moments: Floats = means.mT @ means
    variance_sums = np.ones(regressors.shape[1], np.float32) @ regressors[..., WIDTH + 1 :]
    moments[:, _FACTOR_INDICES, _FACTOR_INDICES] += variance_sums[:, :RANK]
    moments[:, WIDTH, WIDTH] += variance_sums[:, RANK]
    return moments


def solve_posterior(
    moments: Floats, prior_mean: Floats, prior_precision: Floats, noise_precision: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return each row's posterior mean and variance, (rows, WIDTH), and its expected squared error, (rows,).

    With A and y the Gram and target blocks of `moments`, and w the (rows,) `noise_precision`:
    precision = w A + prior precision, and mean = precision^-1 (w y + prior precision x prior mean).
    """
    gram, target = moments[:, :WIDTH, :WIDTH], moments[:, WIDTH, :WIDTH]
    precision = gram * noise_precision[:, None, None] + prior_precision
    information = target * noise_precision[:, None] + prior_mean @ prior_precision
    mean = np.linalg.solve(precision, information[..., None])[..., 0]
    variance = 1 / precision.diagonal(axis1=1, axis2=2)
    squared_residuals = moments[:, WIDTH, WIDTH] + np.vecdot(np.matvec(gram, mean) - 2 * target, mean)
    return mean, variance, squared_residuals + np.vecdot(gram.diagonal(axis1=1, axis2=2), variance)


def estimate_precision_weights(
    rating_counts: Floats | int, squared_errors: Floats, noise_variance: float, prior_count: float
) -> Floats:
    """Return the (rows,) posterior means of the weights, under a gamma prior with shape = rate = `prior_count` / 2."""
    return ((prior_count + rating_counts) / (prior_count + squared_errors / noise_variance)).astype(np.float32)
